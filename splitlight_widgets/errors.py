"""The library's one exception, and the argument checks that raise it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from fractions import Fraction
from numbers import Integral, Real

KEYWORD = re.compile(r"\b([a-z_]+)=(\S?)")  # how every message names an argument


class DataError(ValueError):
    """The input cannot be used. The message names the cause and the way out."""

    model: str | None = None  # This names the model that the error is about, if it is about one.


def quoted(values: Iterable[object]) -> str:
    return ", ".join(repr(value) for value in values)


def suggestion(name: object, known: Iterable[str]) -> str:
    close = get_close_matches(str(name), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def require_choice(keyword: str, value: object, choices: Iterable[object]) -> None:
    options = list(choices)
    if value not in options:
        raise DataError(f"{keyword}={value!r} is not known. Choose one of {quoted(options)}.")


def require_whole(keyword: str, value: object, least: int = 0) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise DataError(f"{keyword}= must be a whole number of at least {least}, not {value!r}.")


def require_share(keyword: str, value: object) -> Fraction:
    """The share as it was written: 0.29 of 100 is 29, though the float falls just short."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise DataError(f"{keyword}= must lie between 0 and 1, such as 0.1, not {value!r}.")
    return Fraction(str(value))
