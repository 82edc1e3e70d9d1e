"""This module reads claimed scores from a mapping, a frame, or a table as it was pasted."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...errors import DataError, quoted
from ..scoring.metrics import ACCURACY

_NAMES = {name.lower(): name for name in ACCURACY} | {
    **dict.fromkeys(("h", "hit", "hits", "hitrate", "hitratio"), "HR"),
    "n": "NDCG",
    "ng": "NDCG",
    "r": "Recall",
    "p": "Precision",
}
_METRIC = re.compile(r"([a-z][a-z _-]*?)\s*@\s*(\d+)\s*↑?", re.IGNORECASE)
_GAPS = ("", "-", "--", "–", "—", "n/a", "na", "nan", "none")
_IMPROVEMENT = re.compile(r"(?i)%?\s*(impro?v|impr\b|gain\b|Δ|p[- ]value)")
# These match LaTeX's rules and commands, Markdown's emphasis, and the marks of significance.
_RULES = re.compile(r"\\(c?midrule|toprule|bottomrule|hline|cline|begin|end)(\(\w*\))?(\{[^}]*\})*")
_MARKUP = re.compile(r"\^\{[^}]*\}|\\cite\w*\{[^}]*\}|\\[a-zA-Z]+|[\\{}$*†‡^~]|\b_+|_+\b")
_NO_METRICS = "The table's first line or first column must name metrics like NDCG@10."
_EXAMPLE = "{'TIGER': {'HR@10': 0.0648, 'NDCG@10': 0.0384}}"


class Claim(NamedTuple):
    """A claim is a printed score. The true one lies within ``rounding`` of it."""

    model: str
    metric: str
    value: float
    rounding: float = 0.0

    @property
    def name(self) -> str:
        return self.metric.partition("@")[0]

    @property
    def k(self) -> int:
        return int(self.metric.partition("@")[2])


def read_claims(given: Any) -> list[Claim]:
    """Read claims from ``{model: {metric: value}}``, a frame, a table as text, or its file."""
    if given is None:
        return []
    if isinstance(given, os.PathLike) or (isinstance(given, str) and "@" not in given):
        try:
            given = Path(given).expanduser().read_text(encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise DataError(
                f"claimed= is neither a table with metrics such as NDCG@10, nor a file of UTF-8 "
                f"text that can be opened. Paste the table with its header, or pass {_EXAMPLE}."
            ) from error
    if isinstance(given, pd.DataFrame):
        given = _as_text(given)
    if isinstance(given, str):
        cells = list(_cells_of_text(given))
    elif isinstance(given, Mapping) and all(isinstance(each, Mapping) for each in given.values()):
        cells = [(model, *cell) for model, own in given.items() for cell in own.items()]
    else:
        raise DataError(f"claimed= takes each model's scores by name, as in {_EXAMPLE}.")
    printed = {}
    for model, metric, value in cells:
        if str(value).strip().lower() in _GAPS:
            continue
        if (key := (str(model), metric_named(metric))) in printed:
            raise DataError(
                f"{key[0]} has two values of {key[1]}. Give one dataset's part of the table."
            )
        printed[key] = _number(*key, value)
    if not printed:
        raise DataError(f"claimed= holds no score. Pass some, as in {_EXAMPLE}.")
    decimals = {key: -int(value.as_tuple().exponent) for key, value in printed.items()}
    # A float has lost its last zeros, so 0.1 beside 0.25 is taken to have two decimals.
    least = min(2, max(1, *decimals.values()))
    return [
        Claim(*key, float(value), 0.5 * 10.0 ** -max(decimals[key], least))
        for key, value in printed.items()
    ]


def claims_in_text(pasted: str) -> list[Claim]:
    """Read a table that was pasted into a view, where text never names a file."""
    if pasted.strip() and "@" not in pasted:
        raise DataError(_NO_METRICS)
    return read_claims(pasted if pasted.strip() else None)


def metric_named(written: object) -> str:
    """Give our name for a metric as papers write it, such as HR@10 for "Hit@10"."""
    if name := _metric(str(written)):
        return name
    raise DataError(
        f"{written!r} is not a metric that can be checked. Use one of {quoted(ACCURACY)} with its "
        "cutoff, such as 'NDCG@10'."
    )


def _metric(written: str) -> str | None:
    found = _METRIC.fullmatch(written.strip())
    name = found and _NAMES.get(re.sub(r"[ _-]", "", found[1]).lower())
    return f"{name}@{int(found[2])}" if found and name and int(found[2]) else None


def _number(model: str, metric: str, value: object) -> Decimal:
    """Read a score with as many decimals as it was printed with."""
    text = re.split(r"±|\(", str(value))[0].strip()
    try:
        number = Decimal(text.removesuffix("%")).scaleb(-2 * text.endswith("%"))
    except InvalidOperation:
        number = Decimal("nan")
    if not math.isfinite(number) or number < 0:
        raise DataError(f"The {metric} of {model}, {value!r}, is no score. Write it like 0.0384.")
    if number > 1:
        raise DataError(
            f"The {metric} of {model} is {text}, and no score is above 1. If the table is in "
            f"percent, write each number like '{text}%'."
        )
    return number


def _as_text(frame: pd.DataFrame) -> str:
    """Write a frame as a table with tabs. One with a row per model and metric is widened first."""
    if {"model", "metric", "value"} <= set(frame.columns):
        if frame.duplicated(["model", "metric"]).any():
            raise DataError("A model has two values of one metric. Give one dataset's rows.")
        frame = frame.pivot(index="model", columns="metric", values="value")
    return frame.to_csv(sep="\t", index=not isinstance(frame.index, pd.RangeIndex))


def _cells_of_text(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield the model, metric and value of each cell. The metrics head the columns or the rows."""
    plain = _MARKUP.sub("", _RULES.sub("", text.replace("\\pm", "±")))
    lines = [line for line in plain.splitlines() if re.search(r"\w", line)]
    separator = next((each for each in "&|\t;," if all(each in line for line in lines)), None)
    if separator is None:
        lines = [re.sub(r"\s*([@±])\s*", r"\1", line) for line in lines]
    if separator == "|":
        lines = [line.strip().removeprefix("|").removesuffix("|") for line in lines]
    header, *rows = ([cell.strip() for cell in line.split(separator)] for line in lines or [""])
    by_column = any("@" in cell for cell in header)
    if by_column:
        names = header[next(at for at, cell in enumerate(header) if "@" in cell) :]
    elif rows and all("@" in row[0] for row in rows):
        names = header[1 - len(rows[0]) :]
    else:
        raise DataError(_NO_METRICS)
    for row in rows:
        label, values = " ".join(row[: -len(names)]).strip(), row[-len(names) :]
        if _IMPROVEMENT.match(row[0] or label):
            continue
        if not label or (separator and len(row) != len(header)):
            raise DataError(
                f"The line {' '.join(row)!r} does not have a name and {len(names)} values, as the "
                "header asks. Put a dash in each empty cell."
            )
        for name, value in zip(names, values, strict=True):
            if not _IMPROVEMENT.match(name):
                yield (label, name, value) if by_column else (name, label, value)
