"""These classes hold the result of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...arrays import Ints
from ..scoring.metrics import OF_LISTS, Score
from ..scoring.ranks import Ranks
from ..statistics import UserScores

ORIGINAL = "original"  # This is the condition in which nothing is changed.


class Epoch(NamedTuple):
    """This records the training loss and the validation score of one epoch.

    ``validation`` is NaN where it was not measured. ``seconds`` count from the run's start.
    """

    loss: float
    validation: float
    seconds: float


@dataclass(frozen=True)
class Outcome:
    """An outcome holds the scores of one run, or the ``message`` that says why it has none.

    ``caveat`` says why the scores support no verdict: the network did not converge, or does not
    beat popularity on validation. It is empty if all is well, and for every other kind of model.
    ``ranks`` are missing from a run that was stored in format version 1 or 2.
    ``lists`` are there only if the trial asked for them, and are never stored.
    """

    status: Literal["done", "diverged", "failed"]
    scores: Mapping[str, Score] = field(default_factory=dict)
    curve: Sequence[Epoch] = ()
    seconds: float = 0.0
    device: str = ""
    message: str = ""
    caveat: str = ""
    ranks: Ranks | None = field(default=None, compare=False)
    lists: Ints | None = field(default=None, compare=False)

    def by_user(self, metric: str) -> UserScores | None:
        """Give a score in the form that tests take, unless that needs ranks which the run lacks."""
        if metric.partition("@")[0] in OF_LISTS:
            return UserScores.of_groups(*self.scores[metric])
        return None if self.ranks is None else self.ranks.by_user(metric)

    @property
    def outdated(self) -> bool:
        """This is true if a successful run has a message, which only an older format gives it."""
        return self.status == "done" and bool(self.message)
