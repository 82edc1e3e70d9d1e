"""What one run gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

USER_GROUPS = 32
OUTDATED_TIES = (
    "Stored 'ties' runs of format version 1 let dropped consecutive repeats back in. If you "
    "dropped those, run them again in a new folder."
)


class DivergedError(ArithmeticError):
    """A loss or a score stopped being a number."""


class Run(NamedTuple):
    split: str
    model: str
    condition: str
    seed: int


class Epoch(NamedTuple):
    """``validation`` is NaN where it was not measured. ``seconds`` count from the run's start."""

    loss: float
    validation: float
    seconds: float


class Score(NamedTuple):
    """A metric, and its value with each of the ``USER_GROUPS`` left out in turn."""

    value: float
    without_group: Sequence[float]


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "diverged", "failed"]
    scores: Mapping[str, Score] = field(default_factory=dict)
    curve: Sequence[Epoch] = ()
    seconds: float = 0.0
    device: str = ""
    message: str = ""
