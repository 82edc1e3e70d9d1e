"""For each cause, the split as it would be without it; or nothing, if the cause does not apply."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Mask, among, pack, seen_before
from ...audit.log.questions.id_order import id_places, is_sorted_by_id, judge_id_order
from ...audit.survey import LogSurvey
from ...preprocessing.preprocess import Preprocess
from ...models.histories import scramble
from ...splits.assignment import Assignment
from ...splits.refitting import end_of_the_past, refitted
from ...splits.stage_queries import StageQueries
from ..experiment.conditions import splitter_to_repeat
from ..scoring.masking import MOST_REPEATS
from ...splits.shuffles import reordered, with_shuffled_history, with_shuffled_ties

_LEAST_SHARE = 0.001  # of the events or targets, for a cause to be worth a fit


@dataclass(frozen=True)
class Change:
    """``action`` is the subject of a sentence. ``after`` takes a seed, which matters if it
    ``shuffles``. Without one, it is not the split that changes but how it is scored.
    """

    action: str
    after: Callable[[int], Assignment] | None = None
    shuffles: bool = False


def _ties(split: Assignment) -> Change | None:
    events = split.source.events
    if events.tied.mean() < _LEAST_SHARE:
        return None
    return Change("shuffling ties", partial(with_shuffled_ties, split), shuffles=True)


def _order(split: Assignment) -> Change:
    return Change("shuffling the histories", partial(with_shuffled_history, split), shuffles=True)


def _leakage(split: Assignment) -> Change | None:
    events, train = split.log.events, split.rows("train")
    last_in_train = events.time[train].max()
    if not events.timed or events.time[split.rows("test_target")].min() > last_in_train:
        return None
    return Change("training only on what came before each target")


def _stale_train(split: Assignment) -> Change | None:
    if not split.log.timed or end_of_the_past(split) is None:
        return None
    after = refitted(split)
    if after.size("train") < (1 + _LEAST_SHARE) * split.size("train"):
        return None
    # Events of one-event users come in too, but they alone make no train stale.
    if not split.size("validation_target"):
        return None
    return Change("training up to the test period", lambda _: after)


def _repeats(split: Assignment) -> Change | None:
    events = split.source.events
    rows, step, action = events.consecutive_repeat, Preprocess(drop_consecutive=True), "consecutive"
    if "event" in split.log.roles:
        step = replace(step, event_column=False)
    if rows.mean() < MOST_REPEATS:
        repeats = seen_before(pack(events.user, events.item))
        if repeats.mean() >= MOST_REPEATS:
            rows, step, action = repeats, Preprocess(drop_repeats=True), "all"
    if rows.mean() < _LEAST_SHARE:
        return None
    if splitter := splitter_to_repeat(split):
        return Change(
            f"dropping {action} repeats", lambda _: splitter.apply(step.apply(split.log)).assignment
        )
    return Change(f"dropping {action} repeats", lambda _: split.without(rows[split.distinct.event]))


def _cold_items(split: Assignment) -> Change | None:
    events, splitter = split.log.events, splitter_to_repeat(split)
    is_warm = np.bincount(events.item[split.rows("train")], minlength=events.item_codes) > 0
    cold = ~is_warm[events.item]
    if cold[split.rows("test_target")].mean() < _LEAST_SHARE:
        return None
    if splitter is None:
        return Change("dropping cold items", lambda _: split.without(cold))
    without = splitter.of(splitter.arguments | {"drop_cold_items": True})
    return Change("dropping cold items", lambda _: without.apply(split.log).assignment)


def _split_baskets(split: Assignment) -> Change | None:
    if "basket" not in split.log.roles or split.successive:
        return None
    baskets, targets = split.log.events.groups(split.log.roles["basket"]), split.rows("test_target")
    shown = split.rows("train") | split.rows("test_input")
    mates = among(baskets, baskets[targets]) & ~targets
    if not (mates & shown).any():
        return None
    return Change("hiding the rest of each target's basket", lambda _: split.without(mates))


def _id_order(split: Assignment) -> Change | None:
    log = LogSurvey(split.source)
    if judge_id_order(log)[0] == "ok":
        return None
    if is_sorted_by_id(log):
        return Change("undoing the order by id", partial(_in_any_order, split), shuffles=True)
    asked, places = StageQueries(split, "test"), id_places(log)
    rows, starts, ends = asked.inputs
    last = places[asked.events.item[rows[ends - 1]]][asked.query]
    is_next = (places[asked.target_items] == last + 1) & (ends > starts)[asked.query]
    if not is_next.any():
        return None
    left_out: Mask = among(np.arange(len(asked.events)), asked.target_rows[is_next])
    return Change("leaving out targets that are the next id", lambda _: split.without(left_out))


def _in_any_order(split: Assignment, seed: int) -> Assignment:
    """Sorting chose the targets too, so they move like any other event."""
    rows, event, _ = split.distinct
    order = scramble(split.log.events.user[rows], np.random.default_rng([seed, 0, 5]))
    return reordered(split, rows[order][event])


def _sampled_negatives(split: Assignment) -> Change | None:
    if StageQueries(split, "test").negatives is None:
        return None
    return Change("ranking among all items instead of the given negatives")


CHANGES: dict[str, Callable[[Assignment], Change | None]] = {
    "ties": _ties,
    "leakage": _leakage,
    "repeats": _repeats,
    "cold_items": _cold_items,
    "stale_train": _stale_train,
    "split_baskets": _split_baskets,
    "id_order": _id_order,
    "sampled_negatives": _sampled_negatives,
    "order": _order,
}
