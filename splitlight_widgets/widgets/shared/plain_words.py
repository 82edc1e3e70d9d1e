"""This module words errors for a view, and takes the Python out of what the app says."""

import re
from typing import Any

import traitlets

from ...errors import DataError

_PYTHON = r"[a-z_]{2}=|\bsl\.|\w\(\)|\b(?:evaluate|profile|preprocess)\(|pip install"
# This matches a remark in brackets, which may hold brackets of its own.
_BRACKETS = re.compile(r" \((?:[^()]|\([^()]*\))*\)")
# These keys of a payload hold sentences of ours. All others may hold the user's text.
_SENTENCES = ("advice", "accepted", "caveats", "note", "notes", "published")
_DATA = ("figures", "tables", "encodings", "cells")


def without_python(text: str) -> str:
    """Drop each remark in brackets that has Python in it, and then each such sentence."""
    text = _BRACKETS.sub(lambda found: "" if re.search(_PYTHON, found[0]) else found[0], text)
    sentences = re.split(r"(?<=\.) (?=[A-Za-z])", text)
    return " ".join(each for each in sentences if not re.search(_PYTHON, each))


def for_the_app(payload: Any, is_sentence: bool = False) -> Any:
    """Return a panel's payload without the Python in its sentences."""
    if isinstance(payload, dict):
        return {
            key: value if key in _DATA else for_the_app(value, key in _SENTENCES)
            for key, value in payload.items()
        }
    if isinstance(payload, list | tuple):
        return [for_the_app(each, is_sentence) for each in payload]
    return without_python(payload) if is_sentence and isinstance(payload, str) else payload


def in_words(error: BaseException) -> str:
    """Return the message that the view shows for an error."""
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted, so the view may be out of date. Change a control to go on."
    if isinstance(error, DataError | traitlets.TraitError):
        return str(error)
    return f"The view could not be updated. {type(error).__name__}: {error}"
