"""This module measures leakage, beside the control that tells it from a lack of data.

A model that knows only what came before a target also knows less. So the control gives it as many
train events, but of users drawn at random from all times, with the query's own history among them.
Only the difference between the two is due to knowing the future.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask, among, ranks, stable_order
from ...log.random_keys import Hashes, history_keys, id_hashes, uniform
from ...models.histories import Histories
from ...models.model import Model
from ...models.top_items import can_compile
from ...shards.progress import stop_if_unwanted
from ...shards.threads import in_threads
from ...splits.assignment import Assignment
from ..runner.runner import Job
from ..scoring.ranks import Ranks
from ..scoring.tasks import LEAST_QUERIES, Queries, Task
from ..statistics import Difference, UserScores, compare
from .causes import KNOWING_THE_PAST, SMALLER_TRAIN
from .measuring import PROXY, Effect, Measurement, mean_score

_FIRST_SLICES, _MOST_SLICES, _SETTLED = 4, 64, 0.02
_USERS_WHO_TRADE = 50

# A model that cannot be fitted for each target has two sides: with too little and with too much.
Sides = list[list[UserScores]]
# This marks the rows that train keeps, given a time, the users whose targets are scored and a seed.
Keep = Callable[[Assignment, float, Hashes, int], Mask]


def leakage_and_control(measurement: Measurement) -> dict[str, Effect]:
    """Return the effects ``leakage`` and ``smaller_train``, the first tested against the other."""
    before, how = measurement.scores(measurement.as_it_is), ""
    base = mean_score(before)
    model = measurement.model
    is_proxy = model.is_baseline and model.name == PROXY and measurement.tuner.is_fixed(PROXY)
    if is_proxy and can_compile():
        (past, control), caveat = _exactly(measurement), ""
    else:
        slices, past, caveat = _closing_in(measurement, base)
        control, doubt = _in_slices(measurement, slices, _as_many_from_all_times)
        caveat, how = caveat or doubt, f" (between the ends of {slices} slices of time)"

    def effect(cause: str, action: str, sides: Sides) -> Effect:
        change = _spanning([compare(side, before, same_model=True) for side in sides])
        after = fmean(map(mean_score, sides))
        return Effect(cause, base, after, *change.as_share_of(base), action + how, caveat)

    *ends, p = compare(_middle(past), _middle(control), same_model=True)
    excess, low, high = (each / base for each in ends)
    leakage = effect("leakage", KNOWING_THE_PAST.action, past)
    return {
        "leakage": leakage._replace(p=p, excess=excess, excess_low=low, excess_high=high),
        "smaller_train": effect("smaller_train", SMALLER_TRAIN.action, control),
    }


def _spanning(ends: list[Difference]) -> Difference:
    """Return the middle of the sides' differences, with an interval that spans all of theirs."""
    agree = all(each.mean * ends[0].mean > 0 for each in ends[1:])
    return Difference(
        fmean(each.mean for each in ends),
        float(np.min([each.low for each in ends])),
        float(np.max([each.high for each in ends])),
        max(each.p for each in ends) if agree else 1.0,
    )


def _middle(sides: Sides) -> list[UserScores]:
    """Return each seed's mean over the sides."""
    return [
        replace(runs[0], value=mean_score(runs), influence=np.mean([r.influence for r in runs], 0))
        for runs in zip(*sides, strict=True)
    ]


def _exactly(measurement: Measurement) -> tuple[Sides, Sides]:
    """Score the proxy as if it were fitted for each target: on its past, and on its control."""
    from ...models.known_then import RulesKnownThen

    task, seeds = measurement.task(measurement.split), measurement.seeds_that_matter
    assert task.test.inputs.asked_at is not None
    in_time = replace(task, test=task.test.take(stable_order(ranks(task.test.inputs.asked_at))))

    def job(model: object, on: Task, seed: int) -> Job:
        return replace(measurement.job(lambda: on, seed), model=Model(PROXY, PROXY, own=model))

    jobs = [job(RulesKnownThen, in_time, seed) for seed in seeds]
    for seed in seeds:
        own, known, lined_up = _in_random_order(measurement.split, task, seed)
        jobs.append(job(RulesKnownThen(own, known), lined_up, seed))
    # The runner would do these in turn, as it does a user's own models.
    lanes = measurement.runner.lanes
    outcomes = in_threads(lambda one: measurement.run([one])[0], jobs, lanes, stop_if_unwanted)
    scores = measurement.scores(outcomes)
    return [scores[: len(seeds)]], [scores[len(seeds) :]]


def _line_up(split: Assignment, seed: int) -> Ints:
    """Return each train event's place in a line in which the users come at random.

    Each user takes the times of another one with about as many events. So the start of the line
    has histories that are cut short as often as those of the real past. Whole ones would hold more
    pairs of items per event, which would pass for leakage.
    """
    events, rows = split.log._events, split.rows("train")
    lengths, lots = events.count(rows), uniform(history_keys(events, seed, "smaller train"))
    lengths, lots = lengths[lengths > 0], lots[lengths > 0]
    starts, by_length = lengths.cumsum() - lengths, np.lexsort((lots, lengths))
    donor = np.empty(len(lengths), dtype=np.int64)
    for alike in np.array_split(by_length, max(1, len(lengths) // _USERS_WHO_TRADE)):
        ring = alike[np.argsort(lots[alike])]
        donor[ring] = np.roll(ring, 1)
    owner = np.repeat(np.arange(len(lengths)), lengths)
    progress = (np.arange(len(owner)) - starts[owner]) * lengths[donor[owner]] // lengths[owner]
    times = events.time[rows][starts[donor[owner]] + progress]
    return np.argsort(np.lexsort((lots[owner], times)))


def _in_random_order(split: Assignment, task: Task, seed: int) -> tuple[Histories, Ints, Task]:
    """Return each query's own past, how much of it is in line by then, and the control's task.

    In that task a time is a place in the line. A query that knew n events takes the first n. Those
    of its own past that come later take the place of as many of the others.
    """
    train, queries, places = task.train, task.test, _line_up(split, seed)
    assert train.times is not None
    assert queries.inputs.asked_at is not None
    is_in_train = split.log._events.count(split.rows("train")) > 0
    row = pd.Index(_user_hashes(split)[is_in_train]).get_indexer(pd.Index(queries.user))
    own = train.take(row)
    is_past = train.times[own.places] < queries.inputs.asked_at[own.owners]
    lengths = np.where(row < 0, 0, np.bincount(own.owners[is_past], minlength=len(own)))
    own = replace(own, lengths=lengths)

    others = np.searchsorted(np.sort(train.times), queries.inputs.asked_at) - lengths
    others_ahead = places[own.places] - (own.places - own.starts[own.owners])
    in_line = np.bincount(own.owners[others_ahead < others[own.owners]], minlength=len(own))
    turn = stable_order(ranks(others + in_line))
    asked = replace(queries, inputs=replace(queries.inputs, asked_at=others + in_line))
    lined_up = replace(task, train=replace(train, times=places), test=asked.take(turn))
    return own.take(turn), in_line[turn], lined_up


def _user_hashes(split: Assignment) -> Hashes:
    """Return each user's id in the form that ``Queries.user`` has."""
    return id_hashes(split.log._events.owner_ids.astype(str))


def _closing_in(measurement: Measurement, base: float) -> tuple[int, Sides, str]:
    """Fit the model at the ends of slices of time, and return their number with the scores.

    At a slice's start a model knows too little, and at its end too much. Baselines go on slicing
    until the two agree.
    """
    slices = _FIRST_SLICES
    while True:
        sides, caveat = _in_slices(measurement, slices, _the_past)
        low, high = map(mean_score, sides)
        is_settled = abs(high - low) <= _SETTLED * base or slices >= _MOST_SLICES
        if is_settled or not measurement.model.is_baseline:
            return slices, sides, caveat
        slices *= 2


def _the_past(split: Assignment, time: float, users: Hashes, seed: int) -> Mask:
    return split.rows("train") & (split.log._events.time < time)


def _as_many_from_all_times(split: Assignment, time: float, users: Hashes, seed: int) -> Mask:
    """Keep the past of these users, and fill up with other users to the size of the whole past."""
    events, past = split.log._events, _the_past(split, time, users, seed)
    is_own = np.repeat(np.isin(_user_hashes(split), users), events.lengths)
    line = np.flatnonzero(split.rows("train"))[np.argsort(_line_up(split, seed))]
    drawn = line[~is_own[line]][: np.count_nonzero(past & ~is_own)]
    kept: Mask = (past & is_own) | among(np.arange(len(events)), drawn)
    return kept


def _in_slices(measurement: Measurement, slices: int, keep: Keep) -> tuple[Sides, str]:
    """Give each seed's scores with train cut for the start and for the end of each slice."""
    split, seeds = measurement.split, measurement.seeds_that_matter
    whole: Queries = measurement.task(split).test
    asked_at, targets = whole.inputs.asked_at, whole.rows[1]
    assert asked_at is not None
    starts = np.unique(np.quantile(asked_at, np.arange(slices) / slices, method="lower"))
    own = np.searchsorted(starts, asked_at, side="right") - 1

    def task(start: float, queries: Ints, seed: int) -> Task:
        kept = keep(split, start, whole.user[queries], seed)
        found = measurement.task(split.without(~kept, "train"))
        return replace(found, test=found.test.take(queries))

    jobs: list[Job] = []
    places: list[tuple[int, int]] = []
    for number, start in enumerate([*starts, math.inf]):
        queries = np.flatnonzero((own == number) | (own == number - 1))
        train = split.log._events[_the_past(split, start, whole.user, 0)]
        if len(train) < 10 * LEAST_QUERIES or not (train.lengths > 1).any():
            continue  # There is too little to learn from, so these targets are misses.
        for run, seed in enumerate(seeds):
            jobs.append(measurement.job(partial(task, start, queries, seed), seed, spoilt=True))
            places.append((number, run))
    outcomes = measurement.run(jobs)
    ranked = np.full((2, len(seeds), len(targets.query)), np.inf)
    for (number, run), outcome in zip(places, outcomes, strict=True):
        assert outcome.ranks is not None
        rows = np.flatnonzero(np.isin(own[targets.query], (number, number - 1)))
        ranked[number - own[targets.query[rows]], run, rows] = outcome.ranks.columns["rank"]
    sides = [
        [Ranks(targets, {"rank": each}).by_user(measurement.metric) for each in side]
        for side in ranked
    ]
    return sides, max(each.caveat for each in (*measurement.as_it_is, *outcomes))
