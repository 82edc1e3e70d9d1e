"""This module writes reports and tables as LaTeX, with booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ..drawing.lettering import wrapped
from .blocks import Block, Code, Entry, Findings, Heading, Paragraph, Picture, TextTable
from .table_layout import PADDING, Lines, laid_out, long_names_as_headings, rows_by_page

_SIGNS = {"×": "times", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "±": "pm", "·": "cdot"}
_SIGNS |= {"→": "to", "∞": "infty", "†": "dagger", "▲": "triangle", "µ": "mu"}
# TeX calls Greek letters as Unicode does, but for one spelling.
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθκλμνξπρστφχψω"
}
_MATH = _SIGNS | _GREEK | {name.upper(): _GREEK[name].capitalize() for name in "γδθλπσφψω"}
_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # After the end of a row, a bracket or a star would be read as its option.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "–": r"\textendash{}",
        "…": r"\dots{}",
        "—": r"\textemdash{}",
        "“": r"\textquotedblleft{}",
        "”": r"\textquotedblright{}",
        "‘": r"\textquoteleft{}",  # noqa: RUF001
        "’": r"\textquoteright{}",  # noqa: RUF001
        "−": "$-$",
        **{sign: f"$\\{name}$" for sign, name in _MATH.items()},
        "■": r"\rule{1ex}{1ex}",
    }
)
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\sloppy"""
# Besides ASCII, pdfLaTeX can build these letters and accents from its default fonts.
_BUILT = frozenset("ßæœøłÆŒØŁ")
_ACCENTS = frozenset("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")
_MARKS = {"*": "*", "†": r"\dagger"}
_MARKED = re.compile(r"([\d.]+)([*†])")
ARTICLE_WIDTH = 345  # The text of the class ``article`` is so many points wide.
_REPORT_WIDTH = 520  # The report's text is 470 pt wide, and its tables are set in 9 pt, not 10.
_GROUP_WIDTH = 55  # A group's name wraps to so many points for each of its columns.
_LEAST_SCALE = 0.8  # Groups of columns stay side by side if that takes type no smaller than this.
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_FIGURE_SIZE = r"width=0.85\linewidth,height=0.8\textheight,keepaspectratio"


def text(plain: str) -> str:
    """Escape plain text for LaTeX, as one line without control characters."""
    visible = "".join(c for c in " ".join(plain.split()) if unicodedata.category(c)[0] != "C")
    escaped = unicodedata.normalize("NFC", visible).translate(_ESCAPES).replace("--", "-{}-")
    return escaped if escaped.isascii() else "".join(map(_for_any_engine, escaped))


def page(title: str, blocks: Iterable[Block], figures: str) -> str:
    """Return a whole LaTeX document. ``figures`` is the folder that holds the pictures."""
    parts = [rf"{{\Large\bfseries {text(title)}\par}}", *(_block(b, figures) for b in blocks)]
    body = "\n\n".join(parts)
    return "\n".join([_PREAMBLE, r"\begin{document}", body, r"\end{document}", ""])


def table(given: TextTable, width: int = ARTICLE_WIDTH) -> str:
    """Write a table that is laid out for ``width`` points, and shrinks to a narrower line."""
    needs = r"% This table needs \usepackage{booktabs,graphicx}."
    return f"{needs}\n" + "\n\n\\medskip\n".join(_tabulars(given, width))


def _tabulars(given: TextTable, width: int) -> Iterator[str]:
    """Yield a ``tabular`` for each page that the table takes, since LaTeX cannot break one."""
    given = long_names_as_headings(given)
    room = width / _LEAST_SCALE if given.groups else width
    blocks = laid_out(replace(given, header=given.short_header), room)
    columns = ("l" * given.labels + "r" * len(given.header))[: len(blocks[0].columns)]

    def line(number: int, row: Sequence[Lines], places: Sequence[int]) -> str:
        if len(row) < len(places):
            heading = _stacked([rf"\emph{{{text(each)}}}" for each in row[0]], "t", "l")
            return rf"\addlinespace\multicolumn{{{len(columns)}}}{{l}}{{{heading}}} \\"
        cells = []
        for lines, place, side in zip(row, places, columns, strict=False):
            emphasis = "underline" if given.is_underlined(number, place) else ""
            emphasis = "textbf" if given.is_bold(number, place) else emphasis
            written = [_cell(each, emphasis) for each in lines]
            cells.append(_stacked(written, "b" if number < 0 else "t", side))
        return " & ".join(cells) + r" \\"

    for numbers in rows_by_page(blocks):
        body: list[str] = []
        for block in blocks:
            body.append(r"\midrule" if body else r"\toprule")
            if given.groups:
                body.append(_groups([given.groups[at] for at in block.columns]))
            body.append(line(-1, block.header, block.columns))
            body += [r"\midrule", *(line(at, block.rows[at], block.columns) for at in numbers)]
        start = rf"\noindent{_SHRINK}{{\setlength{{\tabcolsep}}{{{PADDING}pt}}%"
        yield "\n".join(
            [start, rf"\begin{{tabular}}{{{columns}}}", *body, r"\bottomrule", r"\end{tabular}}"]
        )


def _groups(names: Sequence[str]) -> str:
    """Write the line that names the groups of columns, with a rule under each."""
    cells, rules, first = [], [], 1
    for name, columns in groupby(names):
        count = len(list(columns))
        lines = [text(each) for each in wrapped(name, _GROUP_WIDTH * count, 10)]
        cells.append(rf"\multicolumn{{{count}}}{{c}}{{{_stacked(lines, 'b', 'c')}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + count - 1}}}"] if name else []
        first += count
    return " & ".join(cells) + r" \\" + "".join(rules)


def _stacked(lines: Sequence[str], anchor: str, side: str) -> str:
    """Set the lines of a cell one above the other. Its ``anchor`` line is level with the row."""
    if len(lines) < 2:
        return "".join(lines)
    inside = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{inside}\end{{tabular}}"


def _cell(plain: str, emphasis: str) -> str:
    """Escape a line of a cell. A significance mark gets no width, so the digits stay aligned."""
    number, mark = marked.groups() if (marked := _MARKED.fullmatch(plain)) else (plain, "")
    written = rf"\{emphasis}{{{text(number)}}}" if emphasis else text(number)
    return written + (rf"\rlap{{$^{{{_MARKS[mark]}}}$}}" if mark else "")


def _for_any_engine(letter: str) -> str:
    """Return LaTeX for a letter that compiles with any engine.

    A copied table cannot change the preamble. So a letter that pdfLaTeX lacks tests the engine
    itself, and prints as its code point unless the engine supports Unicode.
    """
    if _is_typeset(letter):
        return letter
    return rf"\ifdefined\Umathchar{{{letter}}}\else{{[U+{ord(letter):04X}]}}\fi{{}}"


def _is_typeset(letter: str) -> bool:
    """Return whether pdfLaTeX can set the letter with its default fonts."""
    parts = unicodedata.normalize("NFD", letter)
    is_accented = letter < "\u0180" and parts[0].isascii() and parts[1:] in _ACCENTS
    return letter.isascii() or letter in _BUILT or is_accented


def _block(block: Block, figures: str) -> str:
    match block:
        case Heading(words, level):
            return rf"\{'sub' * (level - 2)}section*{{{text(words)}}}"
        case Paragraph(words):
            return text(words)
        case Code(code):
            lines = "\\\\\n".join(text(line) or r"\mbox{}" for line in code.splitlines())
            lines = lines.replace("'", r"\textquotesingle{}")
            return f"\\begin{{flushleft}}\\footnotesize\\ttfamily\n{lines}\n\\end{{flushleft}}"
        case Findings(entries):
            return "\n".join([r"\begin{description}", *map(_entry, entries), r"\end{description}"])
        case Picture(name, title, subtitle):
            graphic = rf"\includegraphics[{_FIGURE_SIZE}]{{{figures}/{name}.pdf}}"
            return _kept_together(rf"\textbf{{{text(title)}.}} {text(subtitle)}", graphic)
        case TextTable():
            return "\n\n".join(
                _kept_together(text(block.caption), f"\\small\n{tabular}")
                for tabular in _tabulars(block, _REPORT_WIDTH)
            )


def _kept_together(caption: str, content: str) -> str:
    """Put a caption above its content in a minipage, so that no page break divides them."""
    inside = f"{caption}\\par\\smallskip\n{content}"
    return f"\\medskip\\begin{{minipage}}{{\\linewidth}}\n{inside}\n\\end{{minipage}}"


def _entry(entry: Entry) -> str:
    """Return one finding as an item of a list, with the others of its cause in smaller type."""
    item = rf"\item[{text(entry.status.capitalize())}.] {text(entry.message)}"
    more = rf" \par{{\small {text(' '.join(entry.more))}\par}}" if entry.more else ""
    return rf"{item} \emph{{{text(entry.advice)}}}{more}"
