"""This module turns a report's document into blocks, in the order in which they are read."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from ..audit.charts.change_charts import change_table
from ..audit.split.reference import REFERENCES
from ..documents import restored
from ..evaluation.number_text import SUMMARY_HEADER, summary_cells
from ..evaluation.runner.outcomes import ORIGINAL
from ..evaluation.scores.checks import LABELS
from ..render.legends import STATUS_SIGNS
from ..render.table import as_shown
from ..render.writing.blocks import (
    Block,
    Code,
    Entry,
    Findings,
    Heading,
    Paragraph,
    Picture,
    TextTable,
)
from ..render.writing.table_layout import long_names_as_headings
from ..units import counted, listed, show
from .dataset_tables import dataset_tables, impact_table
from .document import Document, logs_of
from .saying_once import Narrator, by_cause, notes_of

_KEY = f"{STATUS_SIGNS['attention']} needs attention, {STATUS_SIGNS['warning']} is a warning."
_FINGERPRINT = "# SHA-256 of the events, in order:"
_ACROSS = 4
_CREDIT = (
    "The audit follows SplitLight (Volodkevich et al., arXiv 2602.19339) and Sequence or "
    "Pseudo-Sequence? (Woolridge, Wilner and Glick, CEUR-WS 2955)."
)


def title(document: Document) -> str:
    return f"Audit of {listed([log['name'] for log in logs_of(document)])}"


def outline(document: Document) -> Iterator[Block]:
    """Yield the report's blocks, from the verdicts and methods down to the provenance."""
    narrator = Narrator(document["methods"])
    for block in map(narrator.captioned, _blocks(document, narrator)):
        if isinstance(block, TextTable):
            yield as_shown(block)
        elif block != Paragraph(""):
            yield block


def _blocks(document: Document, narrator: Narrator) -> Iterator[Block]:
    logs, splits, experiment = logs_of(document), document["splits"], document["experiment"]
    scores = document.get("scores")
    verdicts = [_verdict(f"Log {log['name']}", log) for log in logs]
    verdicts += [_verdict(f"Split {split['name']}", split) for split in splits]
    yield Findings([*verdicts, _verdict(_scores_on(scores), scores)] if scores else verdicts)
    if scores:
        yield Paragraph(scores["conclusion"])
        yield from _pictures(document, "lead")
    if experiment:
        yield Paragraph(narrator.news([experiment["conclusion"], *experiment.get("notes", [])]))
        yield from _pictures(document, "protocols")
    if "no_figures" in document:
        yield Paragraph(document["no_figures"])
    if compared := [log for log in logs if "against" in log]:
        yield Heading("What is new")
        for log in compared:
            yield from _news(log, narrator)
        yield from _pictures(document, "change")
    yield from (Heading("Methods"), Paragraph(document["methods"]))
    if len(logs) > 1:
        yield from dataset_tables(document).values()
    if climbed := [log for log in logs if "ladder" in log]:
        yield Heading("Is the data sequential?")
        for log in climbed:
            whose = f"{log['name']}: " if len(logs) > 1 else ""
            yield Paragraph(f"{whose}{log['ladder']['sentence']}")
        yield from _pictures(document, "ladder")
    if measured := [part for part in (*logs, *splits) if "impact" in part]:
        yield from (Heading("What each fault does to a score"), impact_table(measured))
        yield from _pictures(document, "impact")
        yield Paragraph(narrator.news(n for part in measured for n in part["impact"]["notes"]))
    yield Heading("The logs" if len(logs) > 1 else "The log")
    yield from narrator.shared_notes(logs)
    for log in logs:
        yield from [Heading(log["name"], 3)] if len(logs) > 1 else []
        yield Paragraph(narrator.news(notes_of(log)))
        yield from _findings(log, narrator, log.get("new", ()))
    yield from [Heading("Metrics and figures", 3)] if len(logs) > 1 else []
    yield from _side_by_side(logs, f"Statistics of the log{'s' * (len(logs) > 1)}; {_KEY}")
    yield from _pictures(document, "log")
    if splits:
        yield Heading("The splits" if len(splits) > 1 else "The split")
        yield from narrator.shared_notes(splits)
        for split in splits:
            yield from (Heading(split["name"], 3), Paragraph(narrator.news(split["notes"])))
            yield from _findings(split, narrator)
        yield Heading("Metrics and figures", 3)
        caption = f"The {splits[0]['stage']} stage, against {_reference(splits[0])}; {_KEY}"
        yield from _side_by_side(splits, caption)
        yield from _pictures(document, "splits")
    if scores:
        yield from (Heading(_scores_on(scores)), Paragraph(narrator.news(scores["notes"])))
        yield from _findings(scores | {"name": "the scores"}, narrator)
        yield from (TextTable(**table) for table in scores["tables"].values() if table["rows"])
        yield from _pictures(document, "scores")
    if experiment:
        yield Heading("The experiment")
        yield from _effects(experiment)
        yield from _pictures(document, "experiment")
    yield Heading("Provenance")
    for part in (*logs, *splits):
        yield from (Heading(part["name"], 3), _ledger(part))
        yield Code(f"{part['recipe']}\n{_FINGERPRINT}\n# {part['fingerprint']}")
    yield Paragraph(f"Made with {document['software']}. {_CREDIT}")


def _news(log: Document, narrator: Narrator) -> Iterator[Block]:
    """Yield a log's new or worse findings, and the table of what was compared."""
    new = [each for each in log["findings"] if each["name"] in log["new"]]
    count = counted(len(new), "finding") if new else "nothing"
    yield Paragraph(f"New or worse in {log['name']} since {log['against']}: {count}.")
    yield from narrator.findings(log, new)
    if log["changes"]:
        yield change_table(log["changes"])


def _scores_on(scores: Document) -> str:
    return f"Scores on {scores['split_name']}" if "split_name" in scores else "Scores"


def _verdict(subject: str, part: Document) -> Entry:
    """Return the summary's entry for a log, a split or the scores, which names what was found."""
    entries = part.get("metrics", {}) | part.get("checks", {})
    labels = LABELS | {name: entry["label"] for name, entry in entries.items()}
    found: dict[str, list[str]] = {"warning": [], "attention": []}
    for first, *_ in by_cause(part["findings"]).values():
        label = labels.get(first["name"], first["name"].replace("_", " "))
        found[first["status"]].append(label[0].lower() + label[1:].removesuffix(", KS"))
    said = [f"{listed(names)} ({status})" for status, names in found.items() if names]
    if waived := [each["name"] for each in part.get("waived", ())]:
        said.append(f"waived: {listed(waived)}")
    return Entry(part["verdict"], f"{subject}:", f"{'; '.join(said) or 'nothing was found'}.")


def _reference(split: Document) -> str:
    """Return the words for the reference data that a split was audited against."""
    # A document that names no reference was audited against the preprocessed data.
    name = split.get("reference", "preprocessed")
    return f"the {name} data" if name in REFERENCES else str(name)


def _findings(part: Document, narrator: Narrator, shown: Collection[str] = ()) -> Iterator[Block]:
    """Yield a part's findings, other than those that are ``shown`` above, and any waived ones."""
    yield from narrator.findings(part, [f for f in part["findings"] if f["name"] not in shown])
    for each in part.get("waived", ()):
        message = narrator.fact(each["message"], part)
        yield Paragraph(f"Waived: {each['name']} ({each['status']}). {message}")


def _side_by_side(parts: Sequence[Document], caption: str) -> Iterator[TextTable]:
    """Yield tables of the parts' metrics, each with no more columns than fit on a page."""
    for start in range(0, len(parts), _ACROSS):
        yield _metrics(parts[start : start + _ACROSS], caption)


def _metrics(parts: Sequence[Document], caption: str) -> TextTable:
    """Return the table of metrics and checks by topic, with a column per log or split."""

    def cell(entry: Document) -> str:
        sign = STATUS_SIGNS[entry["status"]] if entry["status"] not in (None, "ok") else ""
        text = entry.get("text") or show(restored(entry["value"]), entry["unit"])
        return f"{sign} {text}".strip()

    columns = [part["metrics"] | part.get("checks", {}) for part in parts]
    first, rows = columns[0], []
    for topic, names in groupby(parts[0].get("order", first), lambda name: first[name]["topic"]):
        rows.append([topic])
        rows += [[first[n]["label"], *(cell(column[n]) for column in columns)] for n in names]
    return TextTable(["Metric", *(part["name"] for part in parts)], rows, caption=caption)


def _pictures(document: Document, section: str) -> Iterator[Picture]:
    for figure in document["figures"]:
        if figure["section"] == section:
            yield Picture(*(figure[key] for key in ("name", "title", "subtitle", "svg")))


def _effects(experiment: Document) -> Iterator[TextTable]:
    """Yield a table per metric, with each condition's score and its change from the original."""
    names = ["model", "condition"]
    if len(experiment["splits"]) > 1:
        names.insert(0, "split")
    header = [*map(str.capitalize, names), *SUMMARY_HEADER]
    summary = [{key: restored(v) for key, v in row.items()} for row in experiment["summary"]]
    if any("p_adjusted" not in row for row in summary):  # Earlier releases did not store it.
        header[-1] = "p"
    for metric in dict.fromkeys(row["metric"] for row in summary):
        found = (row for row in summary if row["metric"] == metric)
        rows = [[*(row[name] for name in names), *summary_cells(row)] for row in found]
        caption = f"{metric}, and its change from the original, with * where that is significant."
        caption = caption if any(row["condition"] != ORIGINAL for row in summary) else f"{metric}."
        yield long_names_as_headings(TextTable(header, rows, len(names), caption))


def _ledger(part: Document) -> TextTable:
    """Return the table of how many rows each step of a log or split kept and dropped."""
    rows = [
        [row["step"], ("" if row["kept"] else "dropped: ") + row["outcome"], f"{row['rows']:,}"]
        for row in part["ledger"]
    ]
    return TextTable(
        ["Step", "Outcome", "Rows"], rows, 2, f"Where each row of {part['name']} went."
    )
