"""This module turns a report's document into blocks, in the order in which they are read."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..audit.charts.change_charts import change_table
from ..audit.split.reference import REFERENCES
from ..documents import restored
from ..evaluation.number_text import SUMMARY_HEADER, summary_cells
from ..evaluation.runner.outcomes import ORIGINAL
from ..render.legends import STATUS_SIGNS
from ..render.table import as_shown
from ..render.writing.blocks import Block, Code, Findings, Heading, Paragraph, Picture, TextTable
from ..render.writing.table_layout import long_names_as_headings
from ..units import counted, listed, show
from .dataset_tables import dataset_tables, impact_table
from .document import Document, logs_of

_KEY = f"{STATUS_SIGNS['attention']} needs attention, {STATUS_SIGNS['warning']} is a warning."
_FINGERPRINT = "# SHA-256 of the users, items and times, in order:"
_ACROSS = 4
_CREDIT = (
    "The audit follows SplitLight (Volodkevich et al., arXiv 2602.19339) and Sequence or "
    "Pseudo-Sequence? (Woolridge, Wilner and Glick, CEUR-WS 2955)."
)


def title(document: Document) -> str:
    return f"Audit of {listed([log['name'] for log in logs_of(document)])}"


def outline(document: Document) -> Iterator[Block]:
    """Yield the report's blocks, from the verdicts and methods down to the provenance."""
    for block in _blocks(document):
        yield as_shown(block) if isinstance(block, TextTable) else block


def _blocks(document: Document) -> Iterator[Block]:
    logs, splits, experiment = logs_of(document), document["splits"], document["experiment"]
    scores = document.get("scores")
    verdicts = [_verdict(f"Log {log['name']}", log) for log in logs]
    verdicts += [_verdict(f"Split {split['name']}", split) for split in splits]
    yield Findings([*verdicts, _verdict(_scores_on(scores), scores)] if scores else verdicts)
    if scores:
        yield Paragraph(scores["conclusion"])
        yield from _pictures(document, "lead")
    if experiment:
        yield Paragraph(" ".join([experiment["conclusion"], *experiment.get("notes", [])]))
        yield from _pictures(document, "protocols")
    if "no_figures" in document:
        yield Paragraph(document["no_figures"])
    if compared := [log for log in logs if "against" in log]:
        yield Heading("What is new")
        for log in compared:
            yield from _news(log)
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
        if notes := dict.fromkeys(note for part in measured for note in part["impact"]["notes"]):
            yield Paragraph(" ".join(notes))
    yield Heading("The logs" if len(logs) > 1 else "The log")
    for log in logs:
        yield from [Heading(log["name"], 3)] if len(logs) > 1 else []
        yield Paragraph(" ".join(filter(None, [log["published"], *log["notes"]])))
        yield from _findings(log)
    yield from [Heading("Metrics and figures", 3)] if len(logs) > 1 else []
    yield from _side_by_side(logs, "Statistics of the log.")
    yield from _pictures(document, "log")
    if splits:
        yield Heading("The splits" if len(splits) > 1 else "The split")
        for split in splits:
            yield from (Heading(split["name"], 3), Paragraph(" ".join(split["notes"])))
            yield from _findings(split)
        yield Heading("Metrics and figures", 3)
        caption = f"The {splits[0]['stage']} stage, against {_reference(splits[0])}."
        yield from _side_by_side(splits, caption)
        yield from _pictures(document, "splits")
    if scores:
        about = " ".join([f"{_scores_on(scores)}.", *scores["notes"]])
        yield from (Heading("The scores"), Paragraph(about))
        yield from _findings(scores)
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


def _news(log: Document) -> Iterator[Block]:
    """Yield a log's new or worse findings, and the table of what was compared."""
    new = [each for each in log["findings"] if each["name"] in log["new"]]
    count = counted(len(new), "finding") if new else "nothing"
    yield Paragraph(f"New or worse in {log['name']} since {log['against']}: {count}.")
    if new:
        yield Findings([(each["status"], each["message"], each["advice"]) for each in new])
    if log["changes"]:
        yield change_table(log["changes"])


def _scores_on(scores: Document) -> str:
    return f"Scores on {scores['split_name']}" if "split_name" in scores else "Scores"


def _verdict(subject: str, part: Document) -> tuple[str, str, str]:
    """Return the summary's entry for a log, a split or the scores, with its first finding."""
    gist = part["findings"][0]["message"] if part["findings"] else "Nothing was found."
    if waived := [each["name"] for each in part.get("waived", ())]:
        gist = (
            f"{gist if part['findings'] else 'Nothing else was found.'} Waived: {listed(waived)}."
        )
    return part["verdict"], f"{subject}.", gist


def _reference(split: Document) -> str:
    """Return the words for the reference data that a split was audited against."""
    # A document that names no reference was audited against the preprocessed data.
    name = split.get("reference", "preprocessed")
    return f"the {name} data" if name in REFERENCES else str(name)


def _findings(part: Document) -> Iterator[Block]:
    """Yield a part's findings. Those with one cause form one entry, with its impact and remedy."""
    impacts = {row["cause"]: row["sentence"] for row in part.get("impact", {}).get("prices", [])}
    groups: dict[str, list[Document]] = {}
    for finding in part["findings"]:
        groups.setdefault(finding.get("cause", finding["name"]), []).append(finding)
    entries = []
    for cause, found in groups.items():
        said = [*(each["message"] for each in found), impacts.get(cause, "")]
        remedy = next((f"Remedy: {each['remedy']}" for each in found if each.get("remedy")), "")
        # Findings with one cause often share a sentence of their advice.
        sentences = (s for each in found for s in re.split(r"(?<=\.) (?=[A-Z])", each["advice"]))
        advice = [*dict.fromkeys(sentences), remedy]
        entries.append((found[0]["status"], " ".join(said).strip(), " ".join(advice).strip()))
    if entries:
        yield Findings(entries)
    for each in part.get("waived", ()):
        yield Paragraph(f"Waived: {each['name']} ({each['status']}). {each['message']}")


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
    return TextTable(
        ["Metric", *(part["name"] for part in parts)], rows, caption=f"{caption} {_KEY}"
    )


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
        caption = f"{metric}, and its change from the original. * marks a significant change."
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
