"""This module writes a report as one HTML page that needs no network and no script."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from itertools import groupby

from ..legends import STATUS_SIGNS
from .blocks import Block, Code, Entry, Findings, Heading, Paragraph, Picture, TextTable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STATUSES = {sign: status for status, sign in STATUS_SIGNS.items()}


def page(title: str, blocks: Iterable[Block]) -> str:
    """Return the whole page, with its stylesheet and pictures embedded."""
    style = (files(__package__) / "report.css").read_text(encoding="utf-8")
    body = "\n".join(map(_block, blocks))
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n"
        f"<main>\n<h1>{escape(title)}</h1>\n{body}\n</main>\n</html>\n"
    )


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{escape(text)}</h{level}>"
        case Paragraph(text):
            return f"<p>{escape(text)}</p>"
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Findings(entries):
            return f'<ul class="findings">{"".join(map(_entry, entries))}</ul>'
        case Picture(_, title, subtitle, svg):
            # As an image, nothing inside the drawing can act on the page.
            source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            return (
                f"<figure><figcaption><b>{escape(title)}.</b> {escape(subtitle)}</figcaption>"
                f'<img alt="{escape(title)}" src="{source}"></figure>'
            )
        case TextTable():
            return table(block)


def table(given: TextTable) -> str:
    """Return a table as HTML. A value with a status sign gets that status as its class."""

    def cells(tag: str, row: Iterable[str], number: int = -1) -> str:
        written = []
        for column, text in enumerate(row):
            is_number = column >= given.labels
            kinds = f"number {_STATUSES.get(text[:1], '')}".strip() if is_number else ""
            shown = f"<b>{escape(text)}</b>" if given.is_bold(number, column) else escape(text)
            shown = f"<u>{shown}</u>" if given.is_underlined(number, column) else shown
            written.append(f'<{tag} class="{kinds}">{shown}</{tag}>')
        return f"<tr>{''.join(written)}</tr>"

    def heading(text: str) -> str:
        span = len(given.header)
        return f'<tr><th class="topic" colspan="{span}"><span>{escape(text)}</span></th></tr>'

    rows = (
        heading(row[0]) if len(row) < len(given.header) else cells("td", row, number)
        for number, row in enumerate(given.rows)
    )
    body = "\n".join(rows)
    groups = (
        f'<th colspan="{len(list(columns))}" style="text-align:center">{escape(name)}</th>'
        for name, columns in groupby(given.groups)
    )
    above = f"<tr>{''.join(groups)}</tr>" if given.groups else ""
    return (
        f'<div class="scroll"><table><caption><span>{escape(given.caption)}</span></caption>'
        f"<thead>{above}{cells('th', given.short_header)}</thead>"
        f"<tbody>\n{body}\n</tbody></table></div>"
    )


def _entry(entry: Entry) -> str:
    """Return one finding, with the others of its cause folded away."""
    status, folded = escape(entry.status), ""
    if entry.more:
        summary = f"<summary>{len(entry.more)} more with this cause</summary>"
        folded = f"<details>{summary}{escape(' '.join(entry.more))}</details>"
    return (
        f'<li class="{status}"><b>{STATUS_SIGNS[entry.status]} {status}</b>'
        f"<div>{escape(entry.message)} <span>{escape(entry.advice)}</span>{folded}</div></li>"
    )
