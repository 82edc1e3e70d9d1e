"""This module says what a baseline is, and how it declares its settings and their search."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from ..errors import DataError, require_choice, require_whole
from .histories import Histories, Train
from .top_items import Product

Validate = Callable[[float], float]
Settings = Mapping[str, Any]

# These are the steps of the ladder, each of which knows more than the one before.
STEPS = ("popularity", "own items", "set of items", "last item", "recent items")


@dataclass(frozen=True)
class Setting:
    """A setting has a ``fixed`` value, and a ``grid`` of neighbouring values for tuning to try.

    Tuning searches from the fixed settings or from their ``start`` values, whichever do better.
    """

    fixed: Any
    grid: Sequence[Any] = ()
    start: Any = None

    def checked(self, name: str, value: Any) -> Any:
        """Return a user's value in the type of the fixed one, or raise an error."""
        if isinstance(self.fixed, str):
            require_choice(name, value, self.grid)
        elif isinstance(self.fixed, int):
            require_whole(name, value, least=1)
        elif not isinstance(value, Real) or not 0 <= float(value) < math.inf:
            raise DataError(f"{name}= must be a number of at least 0, not {value!r}.")
        return type(self.fixed)(value)


REPEAT_WEIGHT = Setting(0.0, (0.0, 0.3, 1.0, 3.0, 10.0, 30.0), start=1.0)


class Baseline:
    """A baseline gives the same result for every seed. An ``order_free`` one ignores order.

    One that ``repeats_input`` gets the input's items that train lacks too, and none are masked for
    it. Tuning tries at most ``trials`` combinations of the ``declared`` settings.
    """

    step: ClassVar[str]
    description: ClassVar[str]  # This says in a methods paragraph what it ranks by.
    order_free: ClassVar[bool] = False
    needs_clock: ClassVar[bool] = False
    repeats_input: ClassVar[bool] = False
    declared: ClassVar[Mapping[str, Setting]] = {}
    trials: ClassVar[int] = 1
    effort: ClassVar[int] = 0  # Those with most begin first, so that all cores end together.

    def __init__(self, settings: Settings) -> None:
        self.settings = {name: each.fixed for name, each in self.declared.items()} | dict(settings)

    @classmethod
    def why_impossible(cls, items: int) -> str:
        """Say in a clause why it cannot be fitted on a catalogue of this size, or return ""."""
        return ""

    @classmethod
    def why_slow(cls, items: int, events: int, queries: int) -> str:
        """Say in a clause why it would take minutes, so that it runs only if it is asked for."""
        return ""

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        raise NotImplementedError

    def product(self, histories: Histories) -> Product | None:
        """Give the scores as a product, which can be ranked without a dense row per query."""
        return None

    def score(self, histories: Histories) -> Any:
        product = self.product(histories)
        assert product is not None
        return product.dense()
