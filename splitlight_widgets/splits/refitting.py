"""A split whose train has grown by all that is known before its test targets."""

from dataclasses import replace

import numpy as np

from .assignment import Assignment, rows_of, shards_with_roles, to_roles


def refitted(assignment: Assignment) -> Assignment:
    """Train takes in the validation stage, which is left empty. The test stage stays as it is."""
    _, event, roles = assignment.distinct
    events, train = assignment.log._events, assignment.rows("train")
    known = (rows_of(roles, "validation_input") | rows_of(roles, "validation_target"))[event]
    if events.timed and (end := end_of_the_past(assignment)) is not None:
        known = known | (events.time <= end)
    # Given parts hold copies of an event, and train must get only one.
    is_first_copy = assignment.distinct.rows[event] == np.arange(len(event))
    is_new = ~(rows_of(roles, "train") | rows_of(roles, "test_target"))[event]
    subsets = {name: assignment.rows(name) for name in ("test_input", "test_target")}
    subsets["train"] = train | (known & is_first_copy & is_new)
    return replace(assignment, shards=shards_with_roles(assignment.log, to_roles(subsets)))


def end_of_the_past(assignment: Assignment) -> int | None:
    """The last tick before the test period; none if train reaches into it."""
    events = assignment.log._events
    if "test" in assignment.cutoffs:
        before = events.datetimes(events.time) <= assignment.cutoffs["test"]
        return int(events.time[before].max())
    earlier = events.time[assignment.rows("train") | assignment.rows("validation_target")]
    targets = events.time[assignment.rows("test_target")]
    if len(earlier) and len(targets) and earlier.max() < targets.min():
        return int(earlier.max())
    return None
