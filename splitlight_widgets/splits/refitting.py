"""This module extends a split's train with all that is known before its test targets."""

import math
from dataclasses import replace

import numpy as np

from ..log.ticks import in_ticks
from .assignment import Assignment, rows_of, shards_with_roles, to_roles


def refitted(assignment: Assignment) -> Assignment:
    """Move the validation stage into train, and return the split with that stage empty.

    Train also gains any other event up to ``end_of_the_past``, within any training window. The
    test stage stays as it is.
    """
    _, event, roles = assignment.distinct
    events, train = assignment.log._events, assignment.rows("train")
    known = (rows_of(roles, "validation_input") | rows_of(roles, "validation_target"))[event]
    if events.timed and (end := end_of_the_past(assignment)) is not None:
        known = known | (events.time <= end)
        if "test" in assignment.cutoffs:
            cutoff = math.floor(in_ticks(assignment.cutoffs["test"], events.ticks_per_second))
            if window := assignment.splitter.training_window(cutoff, events.ticks_per_second):
                known = known & (window[0] < events.time) & (events.time <= window[1])
    # Given parts hold copies of an event, and train must get only one.
    is_first_copy = assignment.distinct.rows[event] == np.arange(len(event))
    is_new = ~(rows_of(roles, "train") | rows_of(roles, "test_target"))[event]
    subsets = {name: assignment.rows(name) for name in ("test_input", "test_target")}
    subsets["train"] = train | (known & is_first_copy & is_new)
    return replace(assignment, shards=shards_with_roles(assignment.log, to_roles(subsets)))


def end_of_the_past(assignment: Assignment) -> int | None:
    """Return the time of the last event before the test period, in ticks.

    Without a test cutoff, only train and the validation targets count, and the result is ``None``
    if they reach into the test period.
    """
    events = assignment.log._events
    if "test" in assignment.cutoffs:
        before = events.datetimes(events.time) <= assignment.cutoffs["test"]
        return int(events.time[before].max())
    earlier = events.time[assignment.rows("train") | assignment.rows("validation_target")]
    targets = events.time[assignment.rows("test_target")]
    if len(earlier) and len(targets) and earlier.max() < targets.min():
        return int(earlier.max())
    return None
