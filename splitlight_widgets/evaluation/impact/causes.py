"""Each function here returns the change that removes one cause, or None if it does not apply.

Where the audit offers a remedy for a cause, ``impact`` measures that in the place of this change.
"""

from collections.abc import Callable

import numpy as np

from ...arrays import among
from ...audit.log.questions.id_order import id_places, is_sorted_by_id, judge_id_order
from ...audit.survey import LogSurvey
from ...splits import changes
from ...splits.assignment import Assignment
from ...splits.changes import CHANGES, Change
from ...splits.refitting import end_of_the_past
from ...splits.stage_queries import StageQueries
from ..scoring.masking import MOST_REPEATS

_LEAST_SHARE = 0.001  # A cause is worth a fit from this share of the events or targets.

# These leave the split as it is, and change how it is scored.
KNOWING_THE_PAST = Change("no leakage", "training only on what came before each target")
SMALLER_TRAIN = Change("smaller train", "training on as few events, drawn from all times")
AMONG_ALL_ITEMS = Change("all items", "ranking among all items instead of the given negatives")


def _ties(split: Assignment) -> Change | None:
    return CHANGES["ties"] if split.source._events.tied.mean() >= _LEAST_SHARE else None


def _leakage(split: Assignment) -> Change | None:
    events = split.log._events
    last_in_train = events.time[split.rows("train")].max()
    if not events.timed or events.time[split.rows("test_target")].min() > last_in_train:
        return None
    return KNOWING_THE_PAST


def _stale_train(split: Assignment) -> Change | None:
    # A refit brings in the events of one-event users too, but those alone make no train stale.
    if not split.log.timed or not split.size("validation_target") or end_of_the_past(split) is None:
        return None
    grows = CHANGES["refit"].apply(split).size("train") >= (1 + _LEAST_SHARE) * split.size("train")
    return CHANGES["refit"] if grows else None


def _duplicates(split: Assignment) -> Change | None:
    if not split.log.timed or changes.duplicates(split).mean() < _LEAST_SHARE:
        return None
    return CHANGES["duplicates_dropped"]


def _repeats(split: Assignment) -> Change | None:
    """Drop all repeats if they are common but seldom consecutive, and else the consecutive ones."""
    consecutive = changes.consecutive_repeats(split).mean()
    if consecutive < MOST_REPEATS <= changes.repeats(split).mean():
        return CHANGES["all_repeats_dropped"]
    if consecutive < _LEAST_SHARE:
        return None
    has_types = "event" in split.log._roles
    return CHANGES["repeats_of_any_type_dropped" if has_types else "repeats_dropped"]


def _cold_items(split: Assignment) -> Change | None:
    share = changes.cold_items(split)[split.rows("test_target")].mean()
    return CHANGES["cold_dropped"] if share >= _LEAST_SHARE else None


def _split_baskets(split: Assignment) -> Change | None:
    if "basket" not in split.log._roles or StageQueries(split, "test").has_several_per_user:
        return None
    shown = split.rows("train") | split.rows("test_input")
    return CHANGES["baskets_hidden"] if (changes.basket_mates(split) & shown).any() else None


def _id_order(split: Assignment) -> Change | None:
    """Remove the effect of an order that follows the item ids, if the audit finds one.

    A log that is sorted by id gets the change ``any_order``. Otherwise the targets that are the
    next id after their input's last item are left out.
    """
    log = LogSurvey(split.source)
    if judge_id_order(log)[0] == "ok":
        return None
    if is_sorted_by_id(log):
        return CHANGES["any_order"]
    asked, places = StageQueries(split, "test"), id_places(log)
    rows, starts, ends = asked.inputs
    last = places[asked.events.item[rows[ends - 1]]][asked.query]
    is_next = (places[asked.target_items] == last + 1) & (ends > starts)[asked.query]
    if not is_next.any():
        return None
    left_out = among(np.arange(len(asked.events)), asked.target_rows[is_next])
    action = "leaving out targets that are the next id"
    return Change("no next ids", action, on_rows=lambda split, _: split.without(left_out))


def _sampled_negatives(split: Assignment) -> Change | None:
    return None if StageQueries(split, "test").negatives is None else AMONG_ALL_ITEMS


CAUSES: dict[str, Callable[[Assignment], Change | None]] = {
    "ties": _ties,
    "leakage": _leakage,
    "smaller_train": lambda split: _leakage(split) and SMALLER_TRAIN,
    "duplicates": _duplicates,
    "repeats": _repeats,
    "cold_items": _cold_items,
    "stale_train": _stale_train,
    "split_baskets": _split_baskets,
    "id_order": _id_order,
    "sampled_negatives": _sampled_negatives,
    "order": lambda _: CHANGES["history"],
}

# These need times that can be believed.
OF_THE_CLOCK = ("ties", "leakage", "smaller_train", "duplicates", "stale_train")
# These are measured for comparison, and are no faults.
REFERENCES = ("smaller_train", "order")
