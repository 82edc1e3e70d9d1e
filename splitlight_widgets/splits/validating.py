"""These functions give data to choose settings on, which has nothing of a split's test targets."""

import pandas as pd

from .assignment import Assignment, rows_of
from .refitting import end_of_the_past
from .splitters.global_time import GlobalTimeSplit
from .splitters.per_user import LeaveOneOut
from .splitters.splitter import Splitter, splitter_to_repeat
from .stage_queries import StageQueries


def sound_validation(split: Assignment) -> Assignment:
    """Leave out the validation targets that are also test targets or in train.

    Only parts that were made elsewhere can have those. Many repositories validate on their test.
    """
    if not split.from_parts:
        return split
    _, event, roles = split.distinct
    is_known = (rows_of(roles, "test_target") | rows_of(roles, "train"))[event]
    return split.without(is_known, "validation_target")


def held_out_of_train(split: Assignment) -> Assignment:
    """Split train as the whole log was split. The result's test stage serves for validation."""
    train = split.subset("train")._select(slice(None))
    splitter = splitter_to_repeat(split) or _likely_splitter(split)
    if not isinstance(splitter, GlobalTimeSplit):
        return splitter.apply(train)._assignment
    cut: dict[str, str | None] = {
        "quantile": None,
        "cutoff": None,
        "validation": None,
        "validation_cutoff": None,
    }
    cut |= {"train_period": None, "model_age": None}
    if splitter.test_period is not None:
        end = train._events.datetimes(train._events.time).max()
        cut["cutoff"] = (end - pd.Timedelta(seconds=splitter.test_period)).isoformat()
    return splitter.of(splitter.arguments | cut).apply(train)._assignment


def _likely_splitter(split: Assignment) -> Splitter:
    """Choose the splitter whose splits are most like some given parts."""
    asked = StageQueries(split, "test")
    has_several_targets = len(asked.query) > len(asked)
    if split.log.timed and end_of_the_past(split) is not None:
        return GlobalTimeSplit(target="all" if has_several_targets else "last")
    has_baskets = has_several_targets and "basket" in split.log._roles
    return LeaveOneOut(hold_out="basket" if has_baskets else "event")
