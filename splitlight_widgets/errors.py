"""This module defines the library's one public exception and the checks that raise it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from fractions import Fraction
from numbers import Integral, Real

KEYWORD = re.compile(r"\b([a-z_]+)=(\S?)")  # Every message names an argument in this form.


class DataError(ValueError):
    """The input cannot be used. The message names the cause and how to fix it."""

    model: str | None = None  # This names the model that the error is about, if it is about one.


class TooSmallError(DataError):
    """There is too little data for what was asked. A grid of protocols goes on without it."""


def quoted(values: Iterable[object]) -> str:
    """Join the ``repr`` of each value with commas, for use in a message."""
    return ", ".join(repr(value) for value in values)


def suggestion(name: object, known: Iterable[str]) -> str:
    """Return a " Did you mean ...?" with the closest known name, or "" if none is close."""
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
    """Check that a value lies strictly between 0 and 1, and return it as an exact fraction.

    The fraction is the decimal as it was written, so 0.29 of 100 is 29, although the product of the
    floats falls just short.
    """
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise DataError(f"{keyword}= must lie between 0 and 1, such as 0.1, not {value!r}.")
    return Fraction(str(value))
