"""This module turns charts and results into the JSON payloads that the views draw.

``js/src/shared/kernel/payloads.ts`` mirrors their shapes.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...audit.causes import by_cause
from ...audit.charts import scorecards
from ...audit.log.questions.id_order import judge_id_order
from ...audit.log.questions.order import describe_tie_order, tie_order
from ...audit.metric import Finding, worst
from ...audit.profiling import Profile, describe
from ...audit.result import Result
from ...audit.split.protocol import PROTOCOL_LABELS
from ...audit.split_audit import SplitAudit
from ...log.interactions import Interactions
from ...render.drawing.marks import Columns
from ...render.drawing.vegalite import draw
from ...render.figure import Figure
from ...render.table import as_shown
from ...render.writing.blocks import TextTable
from ...shards.tally import Tally
from ...units import Unit, counted, show

Payload = dict[str, Any]

_LEADING_FINDINGS = 3


def figures(charts: Mapping[str, Figure]) -> Payload:
    """Return charts as Vega-Lite specs that refer by index to shared tables and encodings.

    Charts that differ only in how they are drawn have the same table and mostly the same encodings,
    so each of those is sent once.
    """
    tables: list[Columns] = []
    encodings: dict[str, int] = {}
    drawn = {}
    for key, chart in charts.items():
        spec, table = draw(chart)
        if table not in tables:
            tables.append(table)
        for layer in spec["layer"]:
            layer["encoding"] = {
                channel: encodings.setdefault(json.dumps(encoding), len(encodings))
                for channel, encoding in layer.get("encoding", {}).items()
            }
        titles = {"title": chart.title, "subtitle": chart.subtitle}
        drawn[key] = {**titles, "spec": spec, "table": tables.index(table)}
    packed = [{name: _packed(column) for name, column in table.items()} for table in tables]
    return {"figures": drawn, "tables": packed, "encodings": list(map(json.loads, encodings))}


def _packed(column: list[Any]) -> list[Any] | Payload:
    """Encode a column of text as its distinct values and a code per row, and keep other columns."""
    if not column or not isinstance(column[0], str):
        return column
    levels = {text: code for code, text in enumerate(dict.fromkeys(column))}
    return {"levels": list(levels), "codes": [levels[text] for text in column]}


def table(header: Sequence[str], rows: Iterable[Iterable[str]], labels: int = 1) -> Payload:
    """Return a table of text, in which the first ``labels`` columns name each row."""
    shown = as_shown(TextTable(list(header), [list(row) for row in rows], labels))
    return {"header": shown.header, "rows": shown.rows, "labels": labels}


def ends(logs: Iterable[Interactions]) -> list[int] | None:
    """Return the time range of the logs in milliseconds, or ``None`` if no event has a time.

    It runs from the second of the first event to the second after that of the last event.
    """
    seconds = [end // log._ticks_per_second for log in logs if log.timed for end in log._ends or ()]
    return [1000 * min(seconds), 1000 * (max(seconds) + 1)] if seconds else None


def quantiles(series: str, tallies: Mapping[str, Tally], unit: Unit) -> Payload:
    """Return a table that describes each distribution in a row. ``series`` heads their names."""
    described = {name: describe(tally) for name, tally in tallies.items()}
    rows = (
        [name, *(show(value, unit) for value in values.values())]
        for name, values in described.items()
    )
    return table([series, *describe(Tally.of(np.zeros(0)))], rows)


def verdict(name: str, result: Result[Any]) -> Payload:
    """Return a result's graded findings, its caveats, and why some values raise no finding."""
    details = {each: entry.detail for each, entry in result._entries.items()}
    judged = judgement(name, result.findings, details, result.waived)
    judged |= {"caveats": result._caveats(), "accepted": result._accepted}
    if isinstance(result, Profile) and result._update:
        new = {each.cause for each in result.new_findings}
        judged["findings"] = [each | {"new": each["cause"] in new} for each in judged["findings"]]
        news = f"{len(new) or 'nothing'} new or worse"
        judged["counts"] = "; ".join(filter(None, [judged["counts"], news]))
    return judged


def judgement(
    name: str,
    findings: Sequence[Finding],
    details: Mapping[str, str],
    waived: Sequence[Finding] = (),
) -> Payload:
    """Return findings grouped by cause, with their worst status and their counts in words.

    Findings with one cause count as one. The first leads, and the others go under its ``also``.
    """
    groups = by_cause(findings)
    statuses = Counter(group[0].status for group in groups)
    counts = [
        counted(statuses["warning"], "warning") if statuses["warning"] else "",
        f"{counted(statuses['attention'], 'point')} for attention" if statuses["attention"] else "",
    ]
    listed = [[vars(each) | {"detail": details.get(each.name)} for each in g] for g in groups]
    return {
        "name": name,
        "status": worst(statuses),
        "counts": ", ".join(filter(None, counts)),
        "caveats": [],
        "accepted": [],
        "waived": [f"{each.message} ({each.name})" for each in waived],
        "findings": [first | {"also": others} for first, *others in listed],
    }


def verdict_in_words(name: str, result: Result[Any]) -> str:
    """Return a result's verdict and its leading findings as lines of plain text."""
    leading = by_cause(result.findings)[:_LEADING_FINDINGS]
    return "\n".join([f"{name}: {result.verdict}.", *(f"• {each[0].message}" for each in leading)])


def tie_verdicts(profiles: Mapping[str, Profile]) -> list[Payload]:
    """Return a verdict on the order of the events inside ties, for each log that has a clock."""
    verdicts = []
    for name, profile in profiles.items():
        if not profile.log.timed:
            continue
        sound = Finding(
            "tie_order", "ok", describe_tie_order(profile._survey.fact(tie_order)), "", "ties"
        )
        verdict = vars(profile._check("tie_order") or sound) | {"name": name}
        ties = next((each for each in profile.findings if each.cause == "ties"), None)
        if not profile.log._ordered or profile._doubts_clock:
            verdict |= {"status": "attention", "label": "not judged."}
        elif ties and verdict["status"] == "ok":
            # Many ties are a fault even if their order follows no pattern that is tested for.
            message = f"{ties.message} {sound.message} That does not show that the order is real."
            verdict |= {"status": ties.status, "label": "not known to be real.", "message": message}
        verdicts.append(verdict)
    return verdicts


def id_verdicts(profiles: Mapping[str, Profile]) -> list[Payload]:
    """Return a verdict on whether the order follows the item ids, for each log with an order."""
    verdicts = []
    for name, profile in profiles.items():
        if profile.log._ordered:
            sound = Finding("id_order", *judge_id_order(profile._survey), "")
            verdicts.append(vars(profile._check("id_order") or sound) | {"name": name})
    return verdicts


def protocol(name: str, audit: SplitAudit) -> Payload:
    """Return the protocol that an audit has recognised in a split, with the evidence for it."""
    evidence = [*audit.protocol.evidence, *audit.split._assignment.notes]
    return {"name": name, "label": PROTOCOL_LABELS[audit.protocol.name], "evidence": evidence}


def matrix(
    results: Mapping[str, Result[Any]], reference: str | None = None, only: Collection[str] = ()
) -> Payload:
    """Return the metrics and checks grouped by topic, with a column per result.

    With a ``reference``, cells also hold their share of that result's value. ``only`` limits the
    rows to those names.
    """
    groups: dict[str, list[Payload]] = {}
    for name, topic in scorecards.topics(results).items():
        if not only or name in only:
            groups.setdefault(topic, []).append(_row(name, results, reference))
    listed = [{"title": title, "rows": rows} for title, rows in groups.items()]
    return {"columns": list(results), "groups": listed}


def matrix_table(shown: Payload, relative: bool = False) -> Payload:
    """Flatten what ``matrix`` returns into the table of text that the view copies."""
    rows, keys = [], []
    for group in shown["groups"]:
        if len(shown["groups"]) > 1:
            rows.append([group["title"]])
            keys.append("")
        for row in group["rows"]:
            cells = ((relative and cell.get("share")) or cell["text"] for cell in row["cells"])
            rows.append([row["label"], *cells])
            keys.append(row["name"])
    return table(["Metric", *shown["columns"]], rows) | {"keys": keys}


def _row(name: str, results: Mapping[str, Result[Any]], reference: str | None) -> Payload:
    """Return the matrix's row for one metric or check, with its explanation and its limits."""
    first = next(iter(results.values()))
    entry, limits = first._entries[name], first._limits.get(name)
    pairs = zip(*(scorecards.cells(results, name, to) for to in (None, reference)), strict=True)
    return {key: getattr(entry, key) for key in ("name", "label", "meaning", "detail")} | {
        "advice": first._advice(entry),
        "limits": limits.describe(first._declared[name].unit) if limits else "",
        "cells": [
            {"text": cell.text, "status": cell.status}
            | ({} if share.text == cell.text else {"share": share.text})
            for cell, share in pairs
        ],
    }
