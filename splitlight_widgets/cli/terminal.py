"""These functions summarise a report, scores or an experiment in a few lines for a terminal."""

import shutil
import textwrap
from collections.abc import Callable, Iterator

import pandas as pd

from ..documents import restored
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.experiment.experiment import Experiment
from ..evaluation.number_text import SUMMARY_HEADER, summary_cells
from ..evaluation.scores.scores import Scores
from ..reports.document import Document
from ..reports.saying_once import by_cause, notes_of
from ..units import counted, listed, show

_LOG_METRICS = ("interactions", "users", "items", "timeframe", "collision_rate", "repeat_rate")
_ROLE_METRICS = ("event_types", "sessions", "baskets", "split_session_share", "split_basket_share")
_SPLIT_METRICS = ("targets", "target_users", "leaked_target_share", "cold_item_target_share")
_SCORE_TABLES = ("results", "claims", "folds", "model_age")
_WIDEST = 100

Step = Callable[[str], None]  # This begins the next step of a progress bar.


def summary(facts: Document, with_flags: Callable[[str], str], verbose: bool) -> str:
    """Return the verdict, main metrics and findings of a report's log and of each split.

    Each cause is shown by its first finding, unless the summary is ``verbose``. After a
    comparison, what is new or worse comes last, where a CI job's output is read first.
    """
    log = facts["log"]
    parts = [_part("Log", log, _LOG_METRICS, verbose)]
    parts += [_part("Split", split, _SPLIT_METRICS, verbose) for split in facts["splits"]]
    if "against" in log:
        parts.append(_news(facts, with_flags))
    return "\n\n".join("\n".join(lines) for lines in parts)


def _news(facts: Document, with_flags: Callable[[str], str]) -> Iterator[str]:
    """Yield the lines about the findings that are new or worse since the earlier log."""
    parts = facts["log"], *facts["splits"]
    new = [each for part in parts for each in part["findings"] if each["name"] in part["new"]]
    count = counted(len(new), "finding") if new else "nothing"
    yield f"New or worse since {facts['log']['against']}: {count}"
    for each in new:
        said = f"{each['message']} {with_flags(each['advice'])} [{each['name']}]"
        yield _wrapped(each["status"], said)


def scores(experiment: Experiment) -> str:
    """Return an experiment's table of scores, with its conclusion, notes and troubles."""
    results, metric = experiment._so_far, experiment._full_metric
    names = (
        ["split", "model", "condition"] if len(results.study.arms) > 1 else ["model", "condition"]
    )
    rows = [
        [*(row[name] for name in names), *summary_cells(row)]
        for row in results.of_metric(metric).to_dict("records")
    ]
    table = pd.DataFrame(rows, columns=[*map(str.capitalize, names), *SUMMARY_HEADER])
    lines = [metric, table.to_string(index=False), ""] if rows else []
    lines += [
        _wrapped("conclusion", experiment.conclusion),
        _wrapped("notes", " ".join(results.notes)),
    ]
    return "\n".join([*lines, *(_wrapped("trouble", text) for text in results.troubles)])


def evaluation(found: Scores | ScoresBySplit, with_flags: Callable[[str], str]) -> str:
    """Return an evaluation's verdict, table of results, conclusion, findings and notes.

    ``with_flags`` turns the keywords in a piece of advice into command-line flags.
    """
    lines = [f"Scores: {found.verdict.upper()}"]
    for table in (found.tables[name] for name in _SCORE_TABLES if name in found.tables):
        lines += [table.to_pandas().to_string(index=False), ""]
        lines += [_wrapped("table", table.caption), ""] if table.caption else []
    lines.append(_wrapped("conclusion", found.conclusion))
    for each in found.findings:
        lines.append(
            _wrapped(each.status, f"{each.message} {with_flags(each.advice)} [{each.name}]")
        )
    lines += (_wrapped("waived", f"{each.message} [{each.name}]") for each in found.waived)
    if isinstance(found, ScoresBySplit):
        return "\n".join([*lines, _wrapped("notes", with_flags(" ".join(found.notes)))])
    lines += (_wrapped("read", line) for line in found._readings)
    return "\n".join([*lines, _wrapped("notes", with_flags(" ".join(found._scope_notes)))])


def _part(kind: str, part: Document, names: tuple[str, ...], verbose: bool) -> Iterator[str]:
    """Yield the lines about one log or split, without the metrics that it has no value for."""
    stage = f" ({part['stage']} stage)" if "stage" in part else ""
    yield f"{kind} {part['name']}{stage}: {part['verdict'].upper()}"
    of_roles = (name for name in _ROLE_METRICS if name in part["order"])
    for metric in (part["metrics"][name] for name in (*names, *of_roles)):
        if metric["value"] is not None:
            yield f"  {metric['label']:<28}{show(restored(metric['value']), metric['unit']):>12}"
    standing = [each for each in part["findings"] if each["name"] not in part.get("new", ())]
    for found in by_cause(standing).values():
        shown, folded = (found, []) if verbose else (found[:1], found[1:])
        also = f"; --verbose adds {listed([each['name'] for each in folded])}" if folded else ""
        for each in shown:
            said = f"{each['message']} {each['advice']} [{each['name']}{also}]"
            yield _wrapped(each["status"], said)
    for each in part["waived"]:
        yield _wrapped("waived", f"{each['message']} [{each['name']}]")
    for row in part["ledger"]:
        if not row["kept"]:
            yield _wrapped("dropped", f"{row['rows']:,}: {row['outcome']}")
    yield _wrapped("notes", " ".join(notes_of(part)))


def _wrapped(label: str, text: str) -> str:
    """Wrap the text to the terminal's width, with the label in the left margin."""
    width = max(40, min(_WIDEST, shutil.get_terminal_size().columns))
    return textwrap.fill(text, width, initial_indent=f"  {label:<11}", subsequent_indent=" " * 13)
