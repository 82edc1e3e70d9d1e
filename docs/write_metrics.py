"""Rewrite metrics.md from the declarations: uv run python docs/write_metrics.py"""

from pathlib import Path
from typing import Any

from splitlight_widgets.audit.all_questions import LOG_QUESTIONS, SPLIT_QUESTIONS
from splitlight_widgets.audit.change.questions import CHANGE
from splitlight_widgets.audit.metric import Question

PAGE = Path(__file__).with_name("metrics.md")
INTRODUCTION = """\
# Metrics and findings

<!-- Written by write_metrics.py from the declarations in splitlight_widgets/audit. -->

A *history* is one user's events by time, ties in the order of the source. A *gap* is the time
between two neighbours in a history, and a *tie* is a gap of zero. Shares run from 0 to 1, durations
are in seconds, and days are UTC. An undefined value is NaN and shows as a dash.
[Auditing](auditing.md) says how to change the limits.
"""


def section(question: Question[Any]) -> list[str]:
    lines = [f"\n### {question.title}\n", "| Name | Meaning | Limits |", "|---|---|---|"]
    for metric in question.metrics:
        limits = metric.limits.describe(metric.unit) if metric.limits else ""
        lines.append(f"| `{metric.name}` | **{metric.label}.** {metric.meaning} | {limits} |")
    lines += [f"| `{check.name}` | {check.meaning} | finding only |" for check in question.checks]
    return lines


def page() -> str:
    lines = [INTRODUCTION.rstrip()]
    for call, questions in (
        ("profile(log)", LOG_QUESTIONS),
        ("profile(log, against=...)", (CHANGE,)),
        ("audit_split(split)", SPLIT_QUESTIONS),
    ):
        lines.append(f"\n## `{call}`")
        lines += [line for question in questions for line in section(question)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
