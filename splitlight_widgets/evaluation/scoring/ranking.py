"""These functions score a fitted model, a block of queries at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import (
    Floats,
    Ints,
    changes,
    distinct,
)
from ...errors import DataError
from ...models.baseline import Baseline
from ...models.histories import Histories, Unseen
from ...models.top_items import BLOCK_CELLS, Scores, best_items
from ...models.training import DivergedError
from ...shards.threads import chunks, in_threads
from . import metrics
from .metrics import Score
from .ranks import Ranks
from .settings import Scoring
from .tasks import Queries

Scorer = Callable[[Histories], Any]

_LEAST_BLOCK = 8
_BASELINE_BLOCK, _MOST_BLOCK_INPUTS = 2**12, 2**23


@dataclass(frozen=True)
class Evaluation:
    """An evaluation holds the ranks of the targets, and the scores that follow from them.

    ``lists`` holds each query's best items of the whole catalogue, and ``judged`` the best of those
    that its targets were ranked among.
    """

    ranks: Ranks
    scores: dict[str, Score]
    lists: Ints | None = None
    judged: Ints | None = None


def rank(
    score: Scorer, queries: Queries, scoring: Scoring, seed: int, whole_inputs: bool = False
) -> Evaluation:
    """Rank the items for each query, and compute the metrics from the targets' ranks.

    With ``whole_inputs``, the model is given and may list the items that train lacks.
    """
    rng = np.random.default_rng([seed, 0, 1])
    blocks = [_rank_block(score, each, scoring, rng, whole_inputs) for each in _blocks(queries)]
    return _evaluation(blocks, queries, scoring)


def rank_baseline(
    baseline: Baseline,
    queries: Queries,
    scoring: Scoring,
    seed: int,
    given: Callable[[Histories], Histories],
    threads: int | None = None,
    in_turn: bool = False,
) -> Evaluation:
    """Do as ``rank`` does, in several threads and, where it can be done, without dense scores.

    Each block's inputs pass through ``given``, which may also raise an error to stop the work.
    If that draws random numbers, the blocks have to come ``in_turn``.
    """
    whole_inputs = baseline.repeats_input
    scoring = replace(scoring, mask_seen=False) if whole_inputs else scoring

    def score(inputs: Histories) -> Any:
        return baseline.score(given(inputs))

    if in_turn or scoring.negatives or queries.negatives is not None:
        return rank(score, queries, scoring, seed, whole_inputs)

    def top(rows: slice) -> tuple[Ints, Ints]:
        block = queries.take(rows)
        inputs = block.whole_inputs if whole_inputs else block.inputs
        masked = inputs if scoring.mask_seen else None
        if (product := baseline.product(given(inputs))) is not None:
            lists = product.top(scoring.k, masked, block.targets)[0]
        else:
            parts = (_all_scores(score, each.inputs, scoring) for each in _blocks(block))
            tops = zip(parts, _blocks(block), strict=True)
            lists = np.concatenate([best_items(s, scoring.k, each.targets)[0] for s, each in tops])
        return lists, lists

    distinct = min(queries.inputs.lengths.mean(), len(queries.inputs.item_ids)) + 1
    size = int(min(_BASELINE_BLOCK, _MOST_BLOCK_INPUTS / distinct + 1))
    return _evaluation(in_threads(top, chunks(len(queries), size), threads), queries, scoring)


def _evaluation(blocks: list[tuple[Ints, Ints]], queries: Queries, scoring: Scoring) -> Evaluation:
    lists, judged = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    rows, targets = queries.rows
    ranked = places(judged, queries.targets.owners[rows], queries.targets.flat[rows])
    found = Ranks(targets, {"rank": ranked})
    covered = metrics.coverage(lists, queries.group, len(queries.inputs.item_ids))
    scores = found.scores(scoring.k) | {f"Coverage@{scoring.k}": covered}
    return Evaluation(found, scores, lists, judged)


def places(lists: Ints, query: Ints, item: Ints) -> Floats:
    """Return each item's first place in its query's list, from 1, or infinity if it has none."""
    ranked = np.full(len(item), np.inf)
    for rows in chunks(len(item), max(1, BLOCK_CELLS // lists.shape[1])):
        found = np.flatnonzero(lists.take(query[rows], axis=0) == item[rows, None])
        target, place = np.divmod(found, lists.shape[1])
        first = changes(target)
        ranked[rows][target[first]] = place[first] + 1
    return ranked


def rate(score: Scorer, queries: Queries, levels: Floats) -> Evaluation:
    """Predict each target's rating, and compute the RMSE and the accuracy.

    ``RMSE = sqrt(mean((expected rating - true rating)^2))``, and the accuracy is the share of the
    targets whose likeliest rating is the true one.
    """
    chances = np.concatenate([_scores(score, b.inputs, len(levels)) for b in _blocks(queries)])
    assert queries.targets.ratings is not None
    rating = queries.targets.ratings[queries.targets.starts]
    error = (chances * levels).sum(axis=1) - rating
    right = (levels[chances.argmax(axis=1)] == rating).astype(np.float64)
    found = Ranks(queries.rows[1], {"error": error, "right": right})
    return Evaluation(found, found.scores(0))


def _blocks(queries: Queries) -> Iterator[Queries]:
    width = max(len(queries.inputs.item_ids), int(queries.had.lengths.mean()))
    size = max(_LEAST_BLOCK, BLOCK_CELLS // width)
    return (queries.take(slice(start, start + size)) for start in range(0, len(queries), size))


def _scores(score: Scorer, inputs: Histories, width: int) -> Scores:
    """Return a checked copy of the model's scores, which the caller may overwrite."""
    given = np.asarray(score(inputs))
    if given.shape != (len(inputs), width):
        raise DataError(
            f"score() gave the shape {given.shape}. It must give a row per history and a column "
            f"per item: {(len(inputs), width)}."
        )
    scores: Scores = given.astype(np.result_type(given.dtype, np.float32), order="C")
    if np.isnan(scores.max()):
        raise DivergedError("Some scores are NaN.")
    return scores


def _all_scores(score: Scorer, inputs: Histories, scoring: Scoring) -> Scores:
    """Score every item for each input, with minus infinity for those that are masked."""
    scores = _scores(score, inputs, len(inputs.item_ids))
    if scoring.mask_seen:
        scores[inputs.owners, inputs.flat] = -np.inf
    return scores


def _rank_block(
    score: Scorer, block: Queries, scoring: Scoring, rng: np.random.Generator, whole_inputs: bool
) -> tuple[Ints, Ints]:
    """Return each query's top K among all items, and among those that it is judged on."""
    inputs = block.whole_inputs if whole_inputs else block.inputs
    width, scores = len(inputs.item_ids), _all_scores(score, inputs, scoring)

    def cells_of(rows: Ints, items: Ints) -> Ints:
        cells: Ints = (rows * width + items)[items < width]
        return cells

    targets = cells_of(block.targets.owners, block.targets.flat)
    lists = best_items(scores, scoring.k, block.targets)[0]
    if block.negatives is not None:
        negatives = block.negatives.owners, block.negatives.flat
    elif scoring.negatives is not None and scoring.sampling == "popularity":
        negatives = _popular_negatives(block, scoring.negatives, rng)
    elif scoring.negatives is not None:
        negatives = _negatives(block.had, scoring.negatives, rng)
    else:
        return lists, lists
    cells = distinct(np.append(targets, cells_of(*negatives)))
    return lists, best_items(scores, scoring.k, block.targets, cells)[0]


def _popular_negatives(block: Queries, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw rows and distinct items that each user never had, in proportion to popularity.

    Each item gets an exponential waiting time whose rate is its popularity, and the ``count``
    earliest are drawn.
    """
    width = len(block.popularity)
    times = rng.standard_exponential((len(block), width), dtype=np.float32) / block.popularity
    times[block.had.owners, block.had.flat] = np.inf
    count = min(count, width)
    first = np.argpartition(times, count - 1, axis=1)[:, :count]
    rows, turns = np.nonzero(np.isfinite(np.take_along_axis(times, first, axis=1)))
    return rows, first[rows, turns]


def _negatives(had: Histories, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw rows and distinct items that each user never had, by Floyd's sampling."""
    unseen = Unseen(had)
    count = min(count, int(unseen.counts.max()))
    numbers = np.empty((count, len(had)), dtype=np.int32)
    for turn in range(count):
        highest = unseen.counts - count + turn
        drawn = np.minimum((rng.random(len(had)) * (highest + 1)).astype(np.int32), highest)
        numbers[turn] = np.where((numbers[:turn] == drawn).any(axis=0), highest, drawn)
    turns, rows = np.nonzero(numbers >= 0)
    return rows, unseen.item(rows, numbers[turns, rows])
