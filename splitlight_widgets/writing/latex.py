"""Reports and tables as LaTeX, with booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import starmap

from .blocks import Block, Code, Findings, Heading, Paragraph, Picture, Table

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
\sloppy
% Shrinks a table that is wider than the text.
\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"""
# Letters that pdfLaTeX can build from its default fonts, besides ASCII.
_BUILT = frozenset("ßæœøłÆŒØŁ")
_ACCENTS = frozenset("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")
_MARKS = {"*": "*", "†": r"\dagger"}
_MARKED = re.compile(r"([\d.]+)([*†])")
_MOST_ROWS = 44
_FIGURE_SIZE = r"width=0.85\linewidth,height=0.8\textheight,keepaspectratio"


def text(plain: str) -> str:
    visible = "".join(c for c in " ".join(plain.split()) if unicodedata.category(c)[0] != "C")
    escaped = unicodedata.normalize("NFC", visible).translate(_ESCAPES).replace("--", "-{}-")
    return escaped if escaped.isascii() else "".join(map(_for_any_engine, escaped))


def page(title: str, blocks: Iterable[Block], figures: str) -> str:
    """``figures`` is the folder that holds the pictures."""
    parts = [rf"{{\Large\bfseries {text(title)}\par}}", *(_block(b, figures) for b in blocks)]
    body = "\n\n".join(parts)
    return "\n".join([_PREAMBLE, r"\begin{document}", body, r"\end{document}", ""])


def table(given: Table) -> str:
    width = len(given.header)

    def line(number: int, row: Sequence[str]) -> str:
        if len(row) < width:
            return rf"\addlinespace\multicolumn{{{width}}}{{l}}{{\emph{{{text(row[0])}}}}} \\"
        cells = (_cell(cell, given.is_bold(number, at)) for at, cell in enumerate(row))
        return " & ".join(cells) + r" \\"

    columns = ("l" * given.labels + "r" * width)[:width]
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(-1, given.header), r"\midrule"]
    return "\n".join(
        [*top, *starmap(line, enumerate(given.rows)), r"\bottomrule", r"\end{tabular}"]
    )


def _cell(plain: str, bold: bool) -> str:
    """A mark of significance takes no room, so that the digits stay in line."""
    number, mark = marked.groups() if (marked := _MARKED.fullmatch(plain)) else (plain, "")
    written = rf"\textbf{{{text(number)}}}" if bold else text(number)
    return written + (rf"\rlap{{$^{{{_MARKS[mark]}}}$}}" if mark else "")


def _for_any_engine(letter: str) -> str:
    """A copied table cannot change the preamble, so a letter that pdfLaTeX lacks says so itself."""
    if _is_typeset(letter):
        return letter
    return rf"\ifdefined\Umathchar{{{letter}}}\else{{[U+{ord(letter):04X}]}}\fi{{}}"


def _is_typeset(letter: str) -> bool:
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
            items = (
                rf"\item[{text(status.capitalize())}.] {text(message)} \emph{{{text(advice)}}}"
                for status, message, advice in entries
            )
            return "\n".join([r"\begin{description}", *items, r"\end{description}"])
        case Picture(name, title, subtitle):
            graphic = rf"\includegraphics[{_FIGURE_SIZE}]{{{figures}/{name}.pdf}}"
            return _kept_together(rf"\textbf{{{text(title)}.}} {text(subtitle)}", graphic)
        case Table():
            pages = (_from_row(block, at) for at in range(0, len(block.rows), _MOST_ROWS))
            return "\n\n".join(
                _kept_together(text(block.caption), f"\\small\\fit{{%\n{table(part)}}}")
                for part in pages
            )


def _from_row(whole: Table, first: int) -> Table:
    bold = [(row - first, column) for row, column in whole.bold if row >= first]
    return replace(whole, rows=whole.rows[first : first + _MOST_ROWS], bold=bold)


def _kept_together(caption: str, content: str) -> str:
    inside = f"{caption}\\par\\smallskip\n{content}"
    return f"\\medskip\\begin{{minipage}}{{\\linewidth}}\n{inside}\n\\end{{minipage}}"
