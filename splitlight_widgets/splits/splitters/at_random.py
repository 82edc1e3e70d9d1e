"""The split that ignores time altogether."""

from ...arrays import Mask
from ...errors import DataError, require_share, require_whole
from ...log.events import Events
from ...log.random_keys import event_keys, limits_for, ranked_keys
from ...reading.read import LogLike, as_log
from ..split import Split
from .stages import StageRows, Stages, assemble, train_items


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
    """
    require_whole("seed", seed)
    test = require_share("test_share", test_share)
    validation = require_share("validation_share", validation_share) if validation_share else 0
    if test + validation >= 1:
        raise DataError("test_share= and validation_share= leave nothing for train. Lower them.")
    log = as_log(log)
    keys = ranked_keys(log.shards.map(event_keys, seed, "random split"))
    counts = round(test * len(log)), round((test + validation) * len(log))
    test_limit, held_limit = limits_for(keys, *counts)

    def held_out(shard: Events) -> tuple[Mask, Stages]:
        drawn = event_keys(shard, seed, "random split")
        in_test, train = drawn < test_limit, drawn >= held_limit
        return train, {
            "test": StageRows(shard, ~in_test, in_test),
            "validation": StageRows(shard, train, ~train & ~in_test),
        }

    known = train_items(log, held_out) if drop_cold_items else None

    def rule(shard: Events) -> tuple[Mask, Stages]:
        train, stages = held_out(shard)
        for stage in stages.values():
            stage.drop_cold(train, known, users=drop_cold_users)
            stage.drop_unpaired(keep_lone_targets=True)
        return train, stages

    arguments = {
        "test_share": test_share,
        "validation_share": validation_share,
        "drop_cold_items": drop_cold_items,
        "drop_cold_users": drop_cold_users,
        "seed": seed,
    }
    return assemble(log, "random_split", arguments, rule)
