"""Scoring a fitted model, a block of queries at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Floats, Ints, among, changes, occurrences, order_by, ranks, top_floor
from ...errors import DataError
from ...shards.threads import chunks
from . import metrics
from ...models.histories import Histories, Unseen
from .tasks import Queries
from .settings import NO_ITEM, DivergedError, Score, Scoring

Scorer = Callable[[Histories], Any]
Scores = NDArray[np.floating[Any]]

BLOCK_CELLS = 2**21
_LEAST_BLOCK = 8


@dataclass(frozen=True)
class Evaluation:
    """``targets`` is as ``metrics`` describes it. ``lists`` holds each query's best items of the
    whole catalogue, and ``judged`` the best of those that its targets were ranked among.
    """

    targets: pd.DataFrame
    scores: dict[str, Score]
    lists: Ints | None = None
    judged: Ints | None = None


def rank(score: Scorer, queries: Queries, scoring: Scoring, seed: int) -> Evaluation:
    rng = np.random.default_rng([seed, 0, 1])
    blocks = [_rank_block(score, block, scoring, rng) for block in _blocks(queries)]
    lists, judged = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    ranked = places(judged, queries.targets.owners, queries.targets.flat)
    targets = queries.table.assign(rank=ranked)
    covered = metrics.coverage(lists, queries.group, len(queries.inputs.item_ids))
    scores = metrics.of_ranks(targets, scoring.k) | {f"Coverage@{scoring.k}": covered}
    return Evaluation(targets, scores, lists, judged)


def places(lists: Ints, query: Ints, item: Ints) -> Floats:
    """The first place, from 1, of each item in the list of its query; infinite if it has none."""
    ranked = np.full(len(item), np.inf)
    for rows in chunks(len(item), max(1, BLOCK_CELLS // lists.shape[1])):
        found = np.flatnonzero(lists.take(query[rows], axis=0) == item[rows, None])
        target, place = np.divmod(found, lists.shape[1])
        first = changes(target)
        ranked[rows][target[first]] = place[first] + 1
    return ranked


def rate(score: Scorer, queries: Queries, levels: Floats) -> Evaluation:
    chances = np.concatenate([_scores(score, b.inputs, len(levels)) for b in _blocks(queries)])
    assert queries.targets.ratings is not None
    targets = queries.table.assign(
        rating=queries.targets.ratings[queries.targets.starts],
        expected=(chances * levels).sum(axis=1),
        likeliest=levels[chances.argmax(axis=1)],
    )
    return Evaluation(targets, metrics.of_ratings(targets))


def _blocks(queries: Queries) -> Iterator[Queries]:
    width = max(len(queries.inputs.item_ids), int(queries.had.lengths.mean()))
    size = max(_LEAST_BLOCK, BLOCK_CELLS // width)
    return (queries.take(slice(start, start + size)) for start in range(0, len(queries), size))


def _scores(score: Scorer, inputs: Histories, width: int) -> Scores:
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


def _rank_block(
    score: Scorer, block: Queries, scoring: Scoring, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    inputs, width = block.inputs, len(block.inputs.item_ids)
    scores = _scores(score, inputs, width)
    if scoring.mask_seen:
        scores[inputs.owners, inputs.flat] = -np.inf
    targets = (block.targets.owners * width + block.targets.flat)[block.targets.flat < width]
    lists = _best(scores, targets, scoring.k)
    if block.negatives is not None:
        negatives = block.negatives.owners * width + block.negatives.flat
    elif scoring.negatives is not None and scoring.sampling == "popularity":
        negatives = _popular_negatives(block, scoring.negatives, rng)
    elif scoring.negatives is not None:
        negatives = _negatives(block.had, scoring.negatives, rng)
    else:
        return lists, lists
    cells, among_few = np.concatenate([targets, negatives]), np.full_like(scores, -np.inf)
    among_few.ravel()[cells] = scores.ravel()[cells]
    return lists, _best(among_few, targets, scoring.k)


def _best(scores: Scores, targets: Ints, k: int) -> Ints:
    """Each row's best items. A target comes last among equal scores."""
    count, width = scores.shape
    k = min(k, width)
    cells = np.flatnonzero(scores >= np.maximum(top_floor(scores, k), np.finfo(scores.dtype).min))
    order = order_by(cells // width, 2 * ranks(-scores.take(cells)) + among(cells, targets))
    rows, items = np.divmod(cells[order], width)
    place = occurrences(rows)
    top = place < k
    lists = np.full((count, k), NO_ITEM, dtype=np.int32)
    lists[rows[top], place[top]] = items[top]
    return lists


def _popular_negatives(block: Queries, count: int, rng: np.random.Generator) -> Ints:
    """Items race with random times, the popular ones faster; the first ``count`` are drawn."""
    width = len(block.popularity)
    times = rng.standard_exponential((len(block), width), dtype=np.float32) / block.popularity
    times[block.had.owners, block.had.flat] = np.inf
    count = min(count, width)
    first = np.argpartition(times, count - 1, axis=1)[:, :count]
    cells: Ints = (np.arange(len(block))[:, None] * width + first).ravel()
    return cells[np.isfinite(times.ravel()[cells])]


def _negatives(had: Histories, count: int, rng: np.random.Generator) -> Ints:
    """The cells of distinct items that each user never had, by Floyd's sampling."""
    unseen = Unseen(had)
    count = min(count, int(unseen.counts.max()))
    numbers = np.empty((count, len(had)), dtype=np.int32)
    for turn in range(count):
        highest = unseen.counts - count + turn
        drawn = np.minimum((rng.random(len(had)) * (highest + 1)).astype(np.int32), highest)
        numbers[turn] = np.where((numbers[:turn] == drawn).any(axis=0), highest, drawn)
    turns, rows = np.nonzero(numbers >= 0)
    return rows * len(had.item_ids) + unseen.item(rows, numbers[turns, rows])
