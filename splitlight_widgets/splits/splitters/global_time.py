"""The split at one moment for all users."""

import math
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from ...arrays import LATEST, Ints, Mask
from ...errors import DataError, require_choice, require_share, require_whole
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.random_keys import history_keys, limits_for, ranked_keys, uniform
from ...log.ticks import in_ticks, to_datetimes
from ...reading.read import LogLike, as_log
from ...reading.times.date_arguments import DateLike, to_timestamp
from ...units import instant
from ..assignment import Stage
from ..cutoffs.quantiles import events_up_to, second_times, time_quantiles, train_quantiles
from ..split import Split
from .stages import (
    TARGET_RULES,
    StageRows,
    Stages,
    TargetRule,
    assemble,
    require_events,
    train_items,
)

Validation = Literal["time", "user", "last"]
VALIDATIONS: tuple[Validation, ...] = get_args(Validation)


def global_time_split(
    log: LogLike,
    *,
    quantile: float | None = None,
    cutoff: DateLike | None = None,
    validation: Validation | None = "time",
    validation_cutoff: DateLike | None = None,
    validation_share: float = 0.1,
    target: TargetRule = "last",
    drop_cold_items: bool = False,
    drop_cold_users: bool = False,
    seed: int = 0,
) -> Split:
    """Train on the events up to a cutoff and test on those after it.

    Args:
        quantile: The cutoff as a quantile of all times. The default is 0.9.
        cutoff: The cutoff as a date instead, in UTC unless it names a zone.
        validation: ``"time"`` cuts train again, at the same quantile or at ``validation_cutoff``.
            ``"user"`` moves ``validation_share`` of the users out of train. ``"last"`` takes each
            train history's last event. ``None`` leaves validation empty.
        target: Which of a user's holdout events are targets: ``"last"``, ``"first"``,
            ``"random"``, ``"all"`` from one input, or ``"successive"``, each from all before it.
        drop_cold_items, drop_cold_users: Remove what train lacks before targets are chosen.
        seed: For ``target="random"`` and ``validation="user"``.
    """
    require_choice("validation", validation, (*VALIDATIONS, None))
    require_choice("target", target, TARGET_RULES)
    require_whole("seed", seed)
    if quantile is not None and cutoff is not None:
        raise DataError("quantile= and cutoff= both place the cutoff. Give only one of them.")
    if validation_cutoff is not None and validation != "time":
        raise DataError("validation_cutoff= has a meaning only with validation='time'.")
    log = as_log(log)
    require_events(log)
    arguments: dict[str, Any] = {}

    if cutoff is None:
        share = require_share("quantile", 0.9 if quantile is None else quantile)
        cuts: dict[Stage, int] = {"test": time_quantiles(log, [share])[0]}
        arguments["quantile"] = float(share)
    else:
        cuts = {"test": _tick_within(log, "cutoff", cutoff, LATEST)}
        share = Fraction(int(events_up_to(log, [cuts["test"]])[0]), len(log))
        arguments["cutoff"] = to_timestamp(cutoff, "cutoff").isoformat()
    arguments["validation"] = validation

    moved_under = 0
    if validation == "time":
        (end,) = train_quantiles(log, [cuts["test"]], [share])
        if end is not None and validation_cutoff is not None:
            end = _tick_within(log, "validation_cutoff", validation_cutoff, cuts["test"])
            arguments["validation_cutoff"] = to_timestamp(validation_cutoff, "").isoformat()
        cuts |= {} if end is None else {"validation": end}
    elif validation == "user":
        keys = ranked_keys(log.shards.map(_train_users_keys, cuts["test"], seed))
        count = math.ceil(require_share("validation_share", validation_share) * len(keys))
        (moved_under,) = limits_for(keys, count)
        arguments["validation_share"] = validation_share

    def held_out(shard: Events) -> tuple[Mask, Stages]:
        train, test = _cut(shard, np.ones(len(shard), dtype=bool), cuts["test"])
        stages: Stages = {"test": test}
        if "validation" in cuts:
            train, stages["validation"] = _cut(shard, train, cuts["validation"])
        elif validation == "user":
            drawn = history_keys(shard, seed, "validation") < moved_under
            moved = train & np.repeat(drawn, shard.lengths)
            train, stages["validation"] = train & ~moved, _last_events(shard, moved)
        elif validation == "last":
            stages["validation"] = _last_events(shard, train)
            train = stages["validation"].input
        return train, stages

    known = train_items(log, held_out) if drop_cold_items else None

    def rule(shard: Events) -> tuple[Mask, Stages]:
        train, stages = held_out(shard)
        for name, stage in stages.items():
            moved_on_purpose = (name, validation) == ("validation", "user")
            stage.drop_cold(train, known, users=drop_cold_users and not moved_on_purpose)
            lots = history_keys(shard, seed, f"{name} target") if target == "random" else None
            stage.choose_targets(target, None if lots is None else uniform(lots))
            stage.drop_unpaired(keep_lone_targets=target == "all")
        return train, stages

    arguments |= {"target": target}
    arguments |= {"drop_cold_items": drop_cold_items, "drop_cold_users": drop_cold_users}
    if target == "random" or validation == "user":
        arguments["seed"] = seed
    moments = to_datetimes(np.array(list(cuts.values())), log.ticks_per_second)
    return assemble(
        log, "global_time_split", arguments, rule, dict(zip(cuts, moments, strict=True))
    )


def _cut(events: Events, pool: Mask, cutoff: int) -> tuple[Mask, StageRows]:
    before = pool & (events.time <= cutoff)
    holdout = pool & ~before
    train = before & np.repeat(second_times(events) <= cutoff, events.lengths)
    return train, StageRows(events, before & events.of_users_with(holdout), holdout)


def _last_events(events: Events, pool: Mask) -> StageRows:
    last = events.last_of(pool)
    return StageRows(events, pool & ~last, last)


def _train_users_keys(shard: Events, cutoff: int, seed: int) -> Ints:
    return history_keys(shard, seed, "validation")[second_times(shard) <= cutoff]


def _tick_within(log: Interactions, keyword: str, moment: DateLike, before: int) -> int:
    assert log.ends is not None
    tick = math.floor(in_ticks(to_timestamp(moment, keyword), log.ticks_per_second))
    start, end = log.ends[0], min(log.ends[1], before)
    if not start <= tick < end:
        first, last = (instant(time // log.ticks_per_second) for time in (start, end))
        raise DataError(
            f"{keyword}={moment!r} leaves one side empty. Choose a time from {first} "
            f"and before {last} (UTC)."
        )
    return tick
