"""This module writes reports and tables as Markdown."""

import re
from collections.abc import Iterable

from ..legends import STATUS_SIGNS
from .blocks import Block, Code, Entry, Findings, Heading, Paragraph, Picture, TextTable

# This matches Markdown's special characters, and those that make a URL or an email address a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#$~&]|:(?=//)|(?<=www)\.|(?<=\w)@(?=[\w-]+\.)")
# At the start of a line, this would begin a list.
_LIST_MARK = re.compile(r"^(\d+(?=[.)])|(?=[-+]))([-+.)])(?= )")


def text(plain: str) -> str:
    """Escape plain text for Markdown, as one line."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(plain.split()))
    return _LIST_MARK.sub(r"\1\\\2", escaped)


def page(title: str, blocks: Iterable[Block], figures: str) -> str:
    """Return a whole Markdown document. ``figures`` is the folder that holds the pictures."""
    parts = [f"# {text(title)}", *(_block(block, figures) for block in blocks)]
    return "\n\n".join(parts) + "\n"


def table(given: TextTable) -> str:
    width = len(given.header)
    rule = ["---" if column < given.labels else "---:" for column in range(width)]

    def written(number: int, at: int, cell: str) -> str:
        if len(given.rows[number]) < width or given.is_bold(number, at):
            return f"**{text(cell)}**"
        return f"<u>{text(cell)}</u>" if given.is_underlined(number, at) else text(cell)

    rows = [
        [written(number, at, cell) for at, cell in enumerate(row)] + [""] * (width - len(row))
        for number, row in enumerate(given.rows)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(text, given.header), rule, *rows))


def _block(block: Block, figures: str) -> str:
    match block:
        case Heading(words, level):
            return f"{'#' * level} {text(words)}"
        case Paragraph(words):
            return text(words)
        case Code(code):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            return f"{fence}python\n{code}\n{fence}"
        case Findings(entries):
            return "\n".join(map(_entry, entries))
        case Picture(name, title, subtitle):
            caption = f"**{text(title)}.** {text(subtitle)}".strip()
            return f"{caption}\n\n![{text(title)}]({figures}/{name}.svg)"
        case TextTable():
            return f"{text(block.caption)}\n\n{table(block)}"


def _entry(entry: Entry) -> str:
    """Return one finding as an item of a list, with the others of its cause beneath it."""
    said = text(f"{entry.message} {entry.advice}")
    lines = [f"- **{STATUS_SIGNS[entry.status]} {entry.status}.** {said}"]
    return "\n".join(lines + [f"  - {text(message)}" for message in entry.more])
