"""What one run gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...scoring.scores import Score

OUTDATED_TIES = (
    "Stored 'ties' runs of format version 1 let dropped consecutive repeats back in. If you "
    "dropped those, run them again in a new folder."
)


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


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "diverged", "failed"]
    scores: Mapping[str, Score] = field(default_factory=dict)
    curve: Sequence[Epoch] = ()
    seconds: float = 0.0
    device: str = ""
    message: str = ""
