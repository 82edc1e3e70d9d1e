"""This module estimates how much room text takes, to lay it out before any font is at hand."""

import unicodedata

# Helvetica's letters are grouped by their width, which is a share of the type size, rounded up.
_GROUPS = {
    0.23: "ijl'",
    0.28: " !,./:;I[]ft|",
    0.34: "()-r{}",
    0.50: 'cksvxyzJ"*',
    0.56: "0123456789abdeghnopquL_?#$–",
    0.62: "+=<>−FTZ",
    0.68: "ABEKPSVXY&",
    0.73: "CDHNRUw",
    0.84: "GMOQm",
    1.02: "W@%—…",
}
_WIDTHS = {letter: width for width, letters in _GROUPS.items() for letter in letters}
_BOLD = 1.1  # Bold type is wider by this factor.


def text_width(text: str, size: float, bold: bool = False) -> float:
    """Estimate the width of one line, in the unit of ``size``."""
    return sum(map(_letter_width, text)) * size * (_BOLD if bold else 1)


def wrapped(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Break text into lines that fit in ``room``: between words, or inside one that is too long."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}", size, bold) <= room:
            lines[-1] += f" {word}"
            continue
        lines.append(word[0])
        for letter in word[1:]:
            if text_width(lines[-1] + letter, size, bold) > room:
                lines.append("")
            lines[-1] += letter
    return lines


def _letter_width(letter: str) -> float:
    is_square = unicodedata.east_asian_width(letter) in ("W", "F")
    return _WIDTHS.get(letter, 1.0 if is_square else 0.68)
