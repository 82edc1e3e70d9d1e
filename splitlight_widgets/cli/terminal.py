"""A report in a few lines of a terminal."""

import shutil
import textwrap
from collections.abc import Iterator

from ..documents import restored
from ..reports.document import Document
from ..units import show

_LOG_METRICS = ("interactions", "users", "items", "timeframe", "collision_rate", "repeat_rate")
_SPLIT_METRICS = ("targets", "target_users", "leaked_target_share", "cold_item_target_share")
_WIDEST = 100


def summary(facts: Document) -> str:
    log = facts["log"]
    parts = [_part("Log", log, _LOG_METRICS, [log["published"], *log["notes"]])]
    parts += [_part("Split", split, _SPLIT_METRICS, split["notes"]) for split in facts["splits"]]
    return "\n\n".join("\n".join(lines) for lines in parts)


def _part(kind: str, part: Document, names: tuple[str, ...], notes: list[str]) -> Iterator[str]:
    stage = f" ({part['stage']} stage)" if "stage" in part else ""
    yield f"{kind} {part['name']}{stage}: {part['verdict'].upper()}"
    for metric in (part["metrics"][name] for name in names):
        value = restored(metric["value"])
        yield f"  {metric['label']:<26}{show(value, metric['unit']):>14}"
    for finding in part["findings"]:
        yield _wrapped(finding["status"], f"{finding['message']} {finding['advice']}")
    for row in part["ledger"]:
        if not row["kept"]:
            yield _wrapped("dropped", f"{row['rows']:,}: {row['outcome']}")
    yield _wrapped("notes", " ".join(filter(None, notes)))


def _wrapped(label: str, text: str) -> str:
    width = max(40, min(_WIDEST, shutil.get_terminal_size().columns))
    return textwrap.fill(text, width, initial_indent=f"  {label:<11}", subsequent_indent=" " * 13)
