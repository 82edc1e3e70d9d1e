"""This module splits a log at random, ignoring time altogether."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from ...arrays import Mask
from ...errors import DataError, require_share, require_whole
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.random_keys import event_keys, limits_for, ranked_keys
from ...log.recipe import Option, Seed
from ...reading.read import LogLike, as_log
from ...units import show
from ..assignment import Cutoffs
from ..split import Split
from .splitter import DropColdItems, DropColdUsers, Splitter, ValidationShare, train_items
from .stages import StageRows, Stages


def random_split(
    log: LogLike,
    *,
    test_share: float = 0.1,
    validation_share: float = 0.1,
    drop_cold_items: bool = False,
    drop_cold_users: bool = False,
    seed: int = 0,
) -> Split:
    """Hold out events at random: a baseline that shows what leakage looks like.

    A stage's input is the user's events in the earlier parts, whenever they happened.
    ``validation_share=0`` leaves validation empty.

    >>> sl.audit_split(sl.random_split(sl.sample())).verdict
    'warning'
    """
    return RandomSplit.of(locals()).apply(as_log(log))


@dataclass(frozen=True)
class RandomSplit(Splitter):
    """This is the splitter behind :func:`random_split`, which describes its options."""

    function, label, mixes_targets_with_inputs = "random_split", "random", True

    test_share: Annotated[float, Option("number", "of a random split", label="Test share")] = 0.1
    validation_share: ValidationShare = 0.1
    drop_cold_items: DropColdItems = False
    drop_cold_users: DropColdUsers = False
    seed: Seed = 0

    def __post_init__(self) -> None:
        require_whole("seed", self.seed)
        if self._held_shares()[1] >= 1:
            raise DataError(
                "test_share= and validation_share= leave nothing for train. Lower them."
            )

    def _held_shares(self) -> tuple[Fraction, Fraction]:
        """Return the share that is held out for test, and the share for both stages together."""
        test = require_share("test_share", self.test_share)
        if not self.validation_share:
            return test, test
        return test, test + require_share("validation_share", self.validation_share)

    def apply(self, log: Interactions) -> Split:
        keys = ranked_keys(log._shards.map(event_keys, self.seed, "random split"))
        counts = (round(share * len(log)) for share in self._held_shares())
        test_limit, held_limit = limits_for(keys, *counts)

        def held_out(shard: Events) -> tuple[Mask, Stages]:
            drawn = event_keys(shard, self.seed, "random split")
            in_test, train = drawn < test_limit, drawn >= held_limit
            return train, {
                "test": StageRows(shard, ~in_test, in_test),
                "validation": StageRows(shard, train, ~train & ~in_test),
            }

        known = train_items(log, held_out) if self.drop_cold_items else None

        def rule(shard: Events) -> tuple[Mask, Stages]:
            train, stages = held_out(shard)
            for stage in stages.values():
                stage.drop_cold(train, known, users=self.drop_cold_users)
                stage.drop_unpaired(keep_lone_targets=True)
            return train, stages

        return self.assemble(log, rule)

    def protocol(self, cutoffs: Cutoffs) -> str:
        test, held = (show(share, "share") for share in (self.test_share, self.validation_share))
        return (
            f"random (seed {self.seed}), with {test} of the events for test, and {held} for "
            "validation"
        )
