"""Rewrite metrics.md from the declarations: uv run python docs/write_metrics.py"""

from pathlib import Path
from typing import Any

from splitlight_widgets.audit.all_questions import LOG_QUESTIONS, SPLIT_QUESTIONS
from splitlight_widgets.audit.change.questions import CHANGE
from splitlight_widgets.audit.metric import Metric, Question

PAGE = Path(__file__).with_name("metrics.md")
INTRODUCTION = """\
# Metrics and findings

<!-- Written by write_metrics.py from the declarations in splitlight_widgets/audit. -->

A *history* is one user's events by time, ties in the order of the source. A *gap* is the time
between two neighbours in a history, and a *tie* is a gap of zero. Shares run from 0 to 1, durations
are in seconds, and days are UTC. An undefined value is NaN. Names that state a fault are
findings without a number. [Limits](auditing.md#thresholds) are in italics.
"""


def section(question: Question[Any], described: set[str]) -> list[str]:
    """List a topic's metrics and checks. One that was ``described`` alike is only named."""
    lines = [f"\n### {question.title}\n"]
    for entry in question.entries:
        line = f"- `{entry.name}`: {entry.meaning}"
        if isinstance(entry, Metric) and entry.limits:
            line += f" *{entry.limits.describe(entry.unit).capitalize()}.*"
        lines.append(f"- `{entry.name}`: As for the log." if line in described else line)
        described.add(line)
    return lines


def page() -> str:
    lines, described = [INTRODUCTION.rstrip()], set()
    for call, questions in (
        ("profile(log)", LOG_QUESTIONS),
        ("profile(log, against=...)", (CHANGE,)),
        ("audit_split(split)", SPLIT_QUESTIONS),
    ):
        lines.append(f"\n## `{call}`")
        lines += [line for question in questions for line in section(question, described)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
