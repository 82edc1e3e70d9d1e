"""Widgets declare their panels with these traits, and controls that check their own values."""

from collections.abc import Collection
from typing import Any, Generic, TypeVar, cast

import traitlets

from ...errors import DataError, quoted
from ...preprocessing.selection import Window
from ...reading.times.date_arguments import to_timestamp

T = TypeVar("T")


def panel(label: str, *controls: str) -> Any:
    """Declare a panel, which is a part of the view that is sent as JSON.

    The widget's method ``_build_x`` makes the trait ``_x_panel`` again when one of ``controls``
    changes. ``label`` names the panel in progress messages.
    """
    return traitlets.Unicode("null").tag(sync=True, label=label, controls=controls)


def choice(*options: str) -> Any:
    """Declare a control with fixed options, of which the first is the default."""
    return traitlets.Enum(options, options[0]).tag(sync=True)


class FromData(Generic[T]):
    """This marks an attribute that ``_take`` sets, and raises a clear error until it is set."""

    def __get__(self, widget: object, _: object = None) -> T:
        if widget is None:
            return cast(T, self)
        raise DataError("The widget has no data yet. Choose a file in its view, or pass a log.")


class TimeRange(traitlets.TraitType):  # type: ignore[type-arg]  # generic only from traitlets 5.10
    """This control holds ``None``, or a start and a later end, which become UTC timestamps."""

    default_value = None
    allow_none = True

    def __init__(self) -> None:
        super().__init__()
        self.tag(sync=True, to_json=lambda ends, _: ends and [end.isoformat() for end in ends])

    def validate(self, obj: object, value: Any) -> Window:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise traitlets.TraitError(f"{self.name} must be (start, end) or None, not {value!r}.")
        try:
            start, end = (to_timestamp(moment, str(self.name)) for moment in value)
        except DataError as error:
            raise traitlets.TraitError(str(error).removeprefix(f"{self.name}=")) from None
        if start >= end:
            raise traitlets.TraitError(f"The {self.name} must end after it starts.")
        return start, end


def one_of(proposal: Any, options: Collection[str]) -> str:
    """Return a control's proposed value, or raise if it is not among ``options``.

    This validates the controls whose options depend on the widget's data.
    """
    if proposal.value not in options:
        given = f"{proposal.trait.name}={proposal.value!r}"
        raise traitlets.TraitError(f"{given} is not known. Choose one of {quoted(options)}.")
    return str(proposal.value)
