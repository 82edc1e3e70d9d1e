"""This module reads what ``against=`` names: a stored report, a log or a profile."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...documents import REPORT_FORMAT, REPORT_VERSIONS, restored, unknown_version
from ...errors import DataError, quoted
from ...log.ticks import NANOS
from .record import Record
from .storing import RECORD_VERSION, restored_record
from .worse import Grade

_LARGEST_REPORT = 1 << 27  # A larger JSON file is taken for a log, without looking inside.


@dataclass(frozen=True)
class Totals:
    """These totals are known of every log, also one without a clock or from an older report.

    ``events`` includes the ``duplicates``, ``dropped`` counts the rows that reading left out, and
    ``resolution`` is the clock's step in seconds.
    """

    events: int
    duplicates: int
    dropped: int
    resolution: float


@dataclass(frozen=True, eq=False)
class Earlier:
    """This holds what is known of the earlier log, which ``name`` labels in sentences.

    ``span`` is its first and last time in nanoseconds. Reports of older releases have no
    ``record``, and the oldest have no span either. ``splits`` has the grades of its splits by name.
    """

    name: str
    grades: Mapping[str, Grade]
    totals: Totals
    record: Record | None
    span: tuple[int, int] | None
    fingerprint: str = ""
    splits: Mapping[str, Mapping[str, Grade]] = field(default_factory=dict)


def is_report(path: Path) -> bool:
    """Tell a JSON report from a log. Raise for a missing file, or a report in another format."""
    if path.suffix.lower() in (".html", ".md", ".tex"):
        raise DataError(f"against= cannot read {path}. Save that report as .json, and pass that.")
    if path.suffix.lower() != ".json" or (not path.exists() and re.search(r"[*?\[]", path.name)):
        return False
    try:
        return path.stat().st_size < _LARGEST_REPORT and REPORT_FORMAT.encode() in path.read_bytes()
    except OSError as error:
        raise DataError(
            f"against= cannot read {path}: {error.strerror}. For a first run, leave it out and "
            "save the report under that name."
        ) from error


def from_file(path: Path, log_name: str) -> Earlier:
    """Read the earlier log from a JSON report."""
    try:
        return from_document(json.loads(path.read_bytes()), path, log_name)
    except DataError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DataError(
            f"{path} is not a whole JSON report ({error}). Pass one that Report.save wrote."
        ) from error


def from_document(document: Mapping[str, Any], path: Path, log_name: str) -> Earlier:
    """Take the earlier log from a report's document. Of several logs, it is ``log_name``."""
    if document["version"] not in REPORT_VERSIONS:
        raise unknown_version(path, document["version"], max(REPORT_VERSIONS))
    logs = {log["name"]: log for log in document.get("logs") or [document["log"]]}
    if len(logs) > 1 and log_name not in logs:
        raise DataError(
            f"{path} covers the logs {quoted(logs)}. Give the new log one of those names (name=)."
        )
    log = logs[log_name] if len(logs) > 1 else next(iter(logs.values()))
    record = None
    if log.get("record"):
        if log["record"]["version"] != RECORD_VERSION:
            raise unknown_version(path, log["record"]["version"], RECORD_VERSION)
        record = restored_record(log["record"])
    span = (record.first, record.last) if record else _period(log)
    splits = {split["name"]: _grades(split) for split in document["splits"]}
    return Earlier(path.name, _grades(log), _totals(log), record, span, log["fingerprint"], splits)


def _grades(part: Mapping[str, Any]) -> dict[str, Grade]:
    """Return the grade of everything that a report judged of a log or a split."""
    values = {name: restored(each["value"]) for name, each in part["metrics"].items()}
    grades = {name: Grade("ok", value) for name, value in values.items()}
    grades |= {name: Grade("ok", math.nan) for name in part.get("checks", {})}
    for finding in (*part["findings"], *part.get("waived", ())):
        grades[finding["name"]] = Grade(finding["status"], values.get(finding["name"], math.nan))
    return grades


def _totals(log: Mapping[str, Any]) -> Totals:
    """Gather a report's totals. Its count of duplicates stands only in their finding's sentence."""
    findings = (*log["findings"], *log.get("waived", ()))
    said = next((each["message"] for each in findings if each["name"] == "duplicate_rows"), "0")
    return Totals(
        int(log["metrics"]["interactions"]["value"]),
        int(re.sub(r"\D", "", said.partition("(")[0])),
        sum(row["rows"] for row in log["ledger"] if row["step"] == "read" and not row["kept"]),
        restored(log["metrics"]["time_resolution"]["value"]),
    )


def _period(log: Mapping[str, Any]) -> tuple[int, int] | None:
    """Return the span of a report that gives it in whole seconds, up to the end of the last one."""
    if not log.get("period") or any(f["name"] == "implausible_time" for f in log["findings"]):
        return None
    first, last = (int(np.datetime64(end, "s").astype(np.int64)) for end in log["period"])
    return first * NANOS, (last + 1) * NANOS - 1
