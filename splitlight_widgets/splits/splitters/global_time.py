"""This module splits a log at one moment for all users."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd

from ...arrays import LATEST, Ints, Mask
from ...errors import DataError, require_choice, require_share, require_whole
from ...log.events import Events
from ...log.interactions import Interactions, require_events
from ...log.random_keys import history_keys, limits_for, ranked_keys, uniform
from ...log.recipe import Option, Seed
from ...log.ticks import in_ticks, to_datetimes
from ...reading.read import LogLike, as_log
from ...reading.times.date_arguments import DateLike, Duration, to_seconds, to_timestamp
from ...units import instant, show
from ..assignment import TARGET_RULES, Cutoffs, Stage, TargetRule
from ..cutoffs.quantiles import (
    events_up_to,
    require_clock_to_cut,
    second_times,
    time_quantiles,
    train_quantiles,
)
from ..split import Split
from .holdouts import (
    HoldOut,
    Holdout,
    TargetEvents,
    Unit,
    checked_types,
    target_phrase,
    without_plain_holdout,
)
from .splitter import DropColdItems, DropColdUsers, Splitter, ValidationShare, train_items
from .stages import StageRows, Stages

Validation = Literal["time", "user", "last"]
VALIDATIONS: tuple[Validation, ...] = get_args(Validation)
_DURATIONS = ("test_period", "train_period", "model_age")
_TARGETS = {
    "last": "each user's last holdout {} as the target",
    "first": "each user's first holdout {} as the target",
    "random": "one random holdout {} of each user as the target",
    "all": "all holdout events as targets of one prediction",
    "successive": "every holdout event as a target, predicted from all before it",
}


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
    hold_out: Unit = "event",
    target_events: Collection[object] | str | int | None = None,
    test_period: Duration | None = None,
    train_period: Duration | None = None,
    model_age: Duration | None = None,
) -> Split:
    """Train on the events up to a cutoff and test on those after it.

    Args:
        quantile: This gives the cutoff as a quantile of all times. The default is 0.9.
        cutoff: This gives the cutoff as a date instead, in UTC unless it names a zone.
        validation: ``"time"`` cuts train again, at the same quantile or at ``validation_cutoff``.
            ``"user"`` moves ``validation_share`` of the users out of train. ``"last"`` takes each
            train history's last event. ``None`` leaves validation empty.
        target: This picks the targets among a user's holdout events: ``"last"``, ``"first"``,
            ``"random"``, ``"all"`` from one input, or ``"successive"``, each from all before it.
        drop_cold_items, drop_cold_users: Remove what train lacks before targets are chosen.
        seed: This seeds the draws of ``target="random"`` and ``validation="user"``.
        hold_out: With ``"basket"`` or ``"session"``, ``target`` chooses among whole ones. One
            that crosses a cutoff serves only as input.
        target_events: Only events of these types are targets; all types serve as input.
        test_period: Test only on a period of this length after the cutoff. Give it in seconds or
            as text like ``"7D"``.
        train_period, model_age: Train only on a period of this length, which ends so long before
            the cutoff. The inputs stay whole. ``validation="time"`` then takes its last tenth.

    >>> str(sl.global_time_split(sl.sample(), quantile=0.9).cutoffs["test"].date())
    '2023-11-14'
    """
    return GlobalTimeSplit.of(locals()).apply(as_log(log))


@dataclass(frozen=True)
class GlobalTimeSplit(Splitter):
    """This is the splitter behind :func:`global_time_split`, which describes its options."""

    function, label = "global_time_split", "global time"

    quantile: Annotated[
        float | None,
        Option(
            "number",
            "the cutoff, as a quantile of all times (0.9)",
            label="Quantile",
            clears=("cutoff", "validation_cutoff"),
        ),
    ] = None
    cutoff: Annotated[str | None, Option("date", "the cutoff, as a date")] = None
    validation: Annotated[
        Validation | None,
        Option(
            "choice",
            "how validation is held out (time)",
            (*VALIDATIONS, None),
            label="Validation",
            clears=("validation_cutoff",),
        ),
    ] = "time"
    validation_cutoff: Annotated[str | None, Option("date", "where validation begins")] = None
    validation_share: ValidationShare = 0.1
    target: Annotated[
        TargetRule, Option("choice", "which events are targets (last)", TARGET_RULES, "Target")
    ] = "last"
    drop_cold_items: DropColdItems = False
    drop_cold_users: DropColdUsers = False
    seed: Seed = 0
    hold_out: HoldOut = "event"
    target_events: TargetEvents = None
    test_period: Annotated[float | None, Option("text", "test only this long, such as 7D")] = None
    train_period: Annotated[float | None, Option("text", "train only this long, such as 90D")] = (
        None
    )
    model_age: Annotated[float | None, Option("text", "train ends so long before the cutoff")] = (
        None
    )

    def __post_init__(self) -> None:
        self._set(target_events=checked_types(self.hold_out, self.target_events))
        if self.target == "successive" and not self.holds_out_plain_events:
            raise DataError(
                "target='successive' predicts each event from the one before it, so it takes no "
                "hold_out= or target_events=. Choose target='all' or 'last'."
            )
        require_choice("validation", self.validation, (*VALIDATIONS, None))
        require_choice("target", self.target, TARGET_RULES)
        require_whole("seed", self.seed)
        if self.quantile is not None and self.cutoff is not None:
            raise DataError("quantile= and cutoff= both place the cutoff. Give only one of them.")
        if self.validation_cutoff is not None and self.validation != "time":
            raise DataError("validation_cutoff= has a meaning only with validation='time'.")
        if self.cutoff is None:
            quantile = 0.9 if self.quantile is None else self.quantile
            self._set(quantile=float(require_share("quantile", quantile)))
        for name in _DURATIONS:
            if (duration := getattr(self, name)) is not None:
                self._set(**{name: to_seconds(duration, name)})
        for name in ("cutoff", "validation_cutoff"):
            if (date := getattr(self, name)) is not None:
                self._set(**{name: to_timestamp(date, name).isoformat()})

    @property
    def arguments(self) -> dict[str, Any]:
        """Return the arguments for the recipe, without those that have no effect on this split."""
        dates = ("quantile", "cutoff", "validation_cutoff", *_DURATIONS)
        matters = {name: getattr(self, name) is not None for name in dates}
        matters["validation_share"] = self.validation == "user"
        matters["seed"] = self.validation == "user" or self.target == "random"
        given = without_plain_holdout(vars(self))
        return {name: value for name, value in given.items() if matters.get(name, True)}

    @property
    def holds_out_plain_events(self) -> bool:
        return self.hold_out == "event" and self.target_events is None

    @property
    def target_rule(self) -> TargetRule:
        return self.target

    @property
    def chooses_among_warm_items(self) -> bool:
        return self.drop_cold_items

    def apply(self, log: Interactions) -> Split:
        require_events(log)
        require_clock_to_cut(log)
        cuts, moved_under, holdout = self._cuts(log), 0, None
        if not self.holds_out_plain_events:
            holdout = Holdout.of(log, self.hold_out, self.target_events)
        last_of = holdout.last if holdout else _last_events
        if self.validation == "user":
            keys = ranked_keys(log._shards.map(_train_users_keys, cuts["test"], self.seed))
            count = math.ceil(require_share("validation_share", self.validation_share) * len(keys))
            (moved_under,) = limits_for(keys, count)

        per_second = log._ticks_per_second
        window = self.training_window(cuts["test"], per_second)

        def held_out(shard: Events) -> tuple[Mask, Stages]:
            train, test = _cut(shard, np.ones(len(shard), dtype=bool), cuts["test"], holdout)
            if self.test_period is not None:
                end = cuts["test"] + math.floor(Fraction(str(self.test_period)) * per_second)
                test.drop(shard.time > min(end, LATEST), "after the test period")
            stages: Stages = {"test": test}
            if window:
                outside = train & ((shard.time <= window[0]) | (shard.time > window[1]))
                train, test.lost["outside the training period"] = train & ~outside, outside
            if "validation" in cuts:
                train, stages["validation"] = _cut(shard, train, cuts["validation"], holdout)
            elif self.validation == "user":
                drawn = history_keys(shard, self.seed, "validation") < moved_under
                moved = train & np.repeat(drawn, shard.lengths)
                train, stages["validation"] = train & ~moved, last_of(shard, moved)
            elif self.validation == "last":
                stages["validation"] = last_of(shard, train)
                train = stages["validation"].input
            return train, stages

        known = train_items(log, held_out) if self.drop_cold_items else None

        def rule(shard: Events) -> tuple[Mask, Stages]:
            train, stages = held_out(shard)
            for name, stage in stages.items():
                moved_on_purpose = (name, self.validation) == ("validation", "user")
                stage.drop_cold(train, known, users=self.drop_cold_users and not moved_on_purpose)
                draw = None
                if self.target == "random":
                    draw = uniform(history_keys(shard, self.seed, f"{name} target"))
                if holdout:
                    holdout.choose(stage, self.target, draw)
                else:
                    stage.choose_targets(self.target, draw)
                stage.drop_unpaired(keep_lone_targets=self.target == "all")
            return train, stages

        dates = to_datetimes(np.array(list(cuts.values())), log._ticks_per_second)
        return self.assemble(log, rule, dict(zip(cuts, dates, strict=True)))

    def training_window(self, cutoff: int, ticks_per_second: int) -> tuple[int, int] | None:
        if self.train_period is None and not self.model_age:
            return None

        def ticks(seconds: float) -> int:
            return math.floor(Fraction(str(seconds)) * ticks_per_second)

        end = max(cutoff - ticks(self.model_age or 0), -LATEST)
        start = -LATEST if self.train_period is None else end - ticks(self.train_period)
        return max(start, -LATEST), end

    def _cuts(self, log: Interactions) -> dict[Stage, int]:
        """Return the last tick before the holdout, for each stage that is cut by time."""
        if self.cutoff is None:
            share = require_share("quantile", self.quantile)
            test = time_quantiles(log, [share])[0]
        else:
            test = _tick_within(log, "cutoff", self.cutoff, LATEST)
            share = Fraction(int(events_up_to(log, [test])[0]), len(log))
        end = train_quantiles(log, [test], [share])[0] if self.validation == "time" else None
        window = self.training_window(test, log._ticks_per_second)
        if end is not None and window and log._ends:
            end = window[1] - max(0, window[1] - max(window[0], log._ends[0])) // 10
        if end is not None and self.validation_cutoff is not None:
            end = _tick_within(log, "validation_cutoff", self.validation_cutoff, test)
        return {"test": test} if end is None else {"test": test, "validation": end}

    def protocol(self, cutoffs: Cutoffs) -> str:
        """Describe the split for a methods sentence.

        With no ``cutoffs``, the words hold for any log.
        """
        at = f"the {self.quantile} quantile of all times"
        if date := cutoffs.get("test") or (self.cutoff and pd.Timestamp(self.cutoff)):
            at = f"{instant(date.timestamp())} UTC" + ("" if self.quantile is None else f" ({at})")
        validation = "no validation"
        if "validation" in cutoffs:
            validation = f"validation from {instant(cutoffs['validation'].timestamp())} UTC"
        elif self.validation == "time" and not cutoffs:
            validation = "validation on the period before the cutoff"
        elif self.validation == "user":
            validation = f"validation on {show(self.validation_share, 'share')} of the users"
        elif self.validation == "last":
            validation = "validation on each user's last training event"
        seed = f", drawn with seed {self.seed}" if "seed" in self.arguments else ""
        if self.test_period is not None:
            at += f" and a test period of {show(self.test_period, 'duration')}"
        if self.train_period is not None:
            at += f", trained on {show(self.train_period, 'duration')}"
        if self.model_age:
            at += f", with train ending {show(self.model_age, 'duration')} before the cutoff"
        one = target_phrase(self.hold_out, self.target_events)
        targets = _TARGETS[self.target].format(one)
        if self.target == "all" and not self.holds_out_plain_events:
            targets = f"every holdout {one} among the targets of one prediction"
        return f"a global time split at {at}, with {targets}, and {validation}{seed}"


def _cut(events: Events, pool: Mask, cutoff: int, units: Holdout | None) -> tuple[Mask, StageRows]:
    """Divide the pool at the cutoff into train and a stage whose targets are the whole holdout.

    Train takes only the users who have at least two events up to the cutoff.
    """
    before = pool & (events.time <= cutoff)
    holdout = pool & ~before
    train = before & np.repeat(second_times(events) <= cutoff, events.lengths)
    if units:
        # A basket or session that crosses the cutoff can only be input. In train it would reach
        # past the cutoff, and as a target it would begin before it.
        crossing = pool & units.crossing(events, before, holdout)
        train, holdout = train & ~crossing, holdout & ~crossing
        stage = StageRows(events, pool & ~holdout, holdout)
        stage.drop(crossing & ~events.of_users_with(holdout), f"{units.unit} crosses a cutoff")
        stage.input &= events.of_users_with(holdout)
        return train, stage
    return train, StageRows(events, before & events.of_users_with(holdout), holdout)


def _last_events(events: Events, pool: Mask) -> StageRows:
    """Make each user's last event in the pool the target, and the earlier ones the input."""
    last = events.last_of(pool)
    return StageRows(events, pool & ~last, last)


def _train_users_keys(shard: Events, cutoff: int, seed: int) -> Ints:
    """Return the random keys by which validation users are drawn, for the users in train."""
    return history_keys(shard, seed, "validation")[second_times(shard) <= cutoff]


def _tick_within(log: Interactions, keyword: str, moment: str, before: int) -> int:
    """Convert a date to a tick, and check that it leaves events on both sides.

    The tick must also be earlier than ``before``. ``keyword`` names the argument in the error.
    """
    assert log._ends is not None
    tick = math.floor(in_ticks(to_timestamp(moment, keyword), log._ticks_per_second))
    start, end = log._ends[0], min(log._ends[1], before)
    if not start <= tick < end:
        first, last = (instant(time // log._ticks_per_second) for time in (start, end))
        asked = moment.removesuffix("+00:00").removesuffix("T00:00:00")
        raise DataError(
            f"{keyword}={asked!r} leaves one side empty. Choose a time from {first} "
            f"and before {last} (UTC)."
        )
    return tick
