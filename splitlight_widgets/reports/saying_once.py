"""This module words a report's findings and notes so that no sentence appears twice."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..render.writing.blocks import Block, Entry, Findings, Paragraph, Picture, TextTable
from ..units import listed
from .document import Document

_BETWEEN_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")


class Narrator:
    """A narrator remembers what a report has said.

    Advice, notes and legends are given at their first place only. A fact that holds for a further
    log or split is said to hold there too.
    """

    def __init__(self, methods: str) -> None:
        self._said = {methods}  # This paragraph is copied into papers, so it has to stay whole.

    def news(self, texts: Iterable[str]) -> str:
        """Join those of the texts that have not been said, by themselves or within a longer one."""
        new = []
        for text in texts:
            if text and not any(_holds(said, text) for said in self._said):
                new.append(text)
                self._said.add(text)
        return " ".join(new)

    def fact(self, sentence: str, part: Document) -> str:
        """Return a sentence about one log or split, which may have been said of another."""
        if sentence and not self.news([sentence]):
            return f"In {part['name']} too, {sentence[0].lower()}{sentence[1:]}"
        return sentence

    def captioned(self, block: Block) -> Block:
        """Leave out a table's or a picture's caption if an earlier one has the same."""
        if isinstance(block, Picture):
            return replace(block, subtitle=self.news([block.subtitle]))
        if isinstance(block, TextTable):
            return replace(block, caption=self.news([block.caption]))
        return block

    def shared_notes(self, parts: Sequence[Document]) -> Iterator[Paragraph]:
        """Yield the notes that several logs or splits have, each after the names of those."""
        whose: dict[str, list[str]] = {}
        for part in parts:
            for note in dict.fromkeys(notes_of(part)):
                whose.setdefault(note, []).append(part["name"])
        for names in dict.fromkeys(tuple(each) for each in whose.values() if len(each) > 1):
            if said := self.news(note for note in whose if tuple(whose[note]) == names):
                yield Paragraph(f"{listed(names)}: {said}")

    def findings(self, part: Document, findings: Sequence[Document]) -> Iterator[Findings]:
        """Yield one entry for each cause: its first finding, with the impact and the remedy."""
        rows = part.get("impact", {}).get("prices", [])
        impacts = {row["cause"]: row["sentence"] for row in rows}
        entries = []
        for cause, found in by_cause(findings).items():
            first, *others = (self.fact(each["message"], part) for each in found)
            message = f"{first} {self.fact(impacts.get(cause, ''), part)}"
            remedy = next((f"Remedy: {each['remedy']}" for each in found if each.get("remedy")), "")
            advice = f"{self.news(_BETWEEN_SENTENCES.split(found[0]['advice']))} {remedy}"
            entries.append(Entry(found[0]["status"], message.strip(), advice.strip(), others))
        if entries:
            yield Findings(entries)


def by_cause(findings: Iterable[Document]) -> dict[str, list[Document]]:
    """Group a report's findings by their cause, and keep their order."""
    groups: dict[str, list[Document]] = {}
    for finding in findings:
        groups.setdefault(finding.get("cause") or finding["name"], []).append(finding)
    return groups


def notes_of(part: Document) -> list[str]:
    """Return the notes on a log or a split, of which the first may be on its published counts."""
    return [note for note in (part.get("published"), *part["notes"]) if note]


def _holds(text: str, sentences: str) -> bool:
    """Tell whether a text has these whole sentences."""
    return f". {sentences} " in f". {text} "
