"""Scoring a fitted model, a block of queries at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Mask, among, occurrences
from ..errors import DataError
from .histories import Histories, Unseen
from .queries import Queries
from .scores import USER_GROUPS, DivergedError, Score, Scoring

Scorer = Callable[[Histories], Any]
Scores = NDArray[np.floating[Any]]

BLOCK_CELLS = 2**21
_LEAST_BLOCK = 8
_NO_ITEM = -1


@dataclass(frozen=True)
class Evaluation:
    """``lists`` holds each query's best items of the whole catalogue."""

    scores: dict[str, Score]
    lists: Ints | None = None


def rank(score: Scorer, queries: Queries, scoring: Scoring, seed: int) -> Evaluation:
    k, item_count = scoring.k, len(queries.inputs.item_ids)
    rng = np.random.default_rng([seed, 0, 1])
    blocks = [_rank_block(score, block, scoring, rng) for block in _blocks(queries)]
    lists, hits = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    places = np.arange(1, hits.shape[1] + 1)
    ideal = np.cumsum(1 / np.log2(np.arange(min(k, queries.targets.lengths.max())) + 2))
    gain = (hits / np.log2(places + 1)).sum(axis=1)
    per_query = {
        "NDCG": gain / ideal[np.minimum(queries.targets.lengths, k) - 1],
        "HR": hits.any(axis=1),
        "MRR": (hits / places).max(axis=1),
    }
    scores = {f"{name}@{k}": _mean(values, queries.group) for name, values in per_query.items()}
    scores[f"Coverage@{k}"] = _coverage(lists, queries.group, item_count)
    return Evaluation(scores, lists)


def rate(score: Scorer, queries: Queries, levels: Floats) -> Evaluation:
    """Accuracy judges the likeliest rating, and RMSE the expected one."""
    chances = np.concatenate([_scores(score, b.inputs, len(levels)) for b in _blocks(queries)])
    assert queries.targets.ratings is not None
    truth = queries.targets.ratings[queries.targets.starts]
    squared = _mean(((chances * levels).sum(axis=1) - truth) ** 2, queries.group)
    return Evaluation(
        {
            "RMSE": Score(squared.value**0.5, np.sqrt(squared.without_group).tolist()),
            "Accuracy": _mean(levels[chances.argmax(axis=1)] == truth, queries.group),
        }
    )


def jaccard(ours: Ints, theirs: Ints, group: Ints) -> Score:
    both = np.sort(np.concatenate([ours, theirs], axis=1), axis=1)
    listed = both != _NO_ITEM
    shared = ((both[:, 1:] == both[:, :-1]) & listed[:, 1:]).sum(axis=1)
    union = listed.sum(axis=1) - shared
    return _mean(np.where(union, shared / np.maximum(union, 1), 1.0), group)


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
) -> tuple[Ints, Mask]:
    inputs, width = block.inputs, len(block.inputs.item_ids)
    scores = _scores(score, inputs, width)
    if scoring.mask_seen:
        scores[inputs.owners, inputs.flat] = -np.inf
    targets = (block.targets.owners * width + block.targets.flat)[block.targets.flat < width]
    lists, hits = _best(scores, targets, scoring.k)
    if scoring.negatives is not None:
        cells = np.concatenate([targets, _negatives(block.had, scoring.negatives, rng)])
        among_few = np.full_like(scores, -np.inf)
        among_few.ravel()[cells] = scores.ravel()[cells]
        hits = _best(among_few, targets, scoring.k)[1]
    return lists, hits


def _best(scores: Scores, targets: Ints, k: int) -> tuple[Ints, Mask]:
    """Each row's best items, and which are targets. A target comes last among equal scores."""
    count, width = scores.shape
    k = min(k, width)
    # The k-th highest peak of some stretches is a floor for the k-th highest score.
    peaks = np.maximum.reduceat(scores, np.arange(0, width, max(1, width // (8 * k))), axis=1)
    floor = np.maximum(np.partition(peaks, -k, axis=1)[:, -k], np.finfo(scores.dtype).min)
    cells = np.flatnonzero(scores >= floor[:, None])
    is_target = among(cells, targets)
    order = np.lexsort((is_target, -scores.ravel()[cells], cells // width))
    rows, items = np.divmod(cells[order], width)
    place = occurrences(rows)
    top = place < k
    lists, hits = np.full((count, k), _NO_ITEM, dtype=np.int32), np.zeros((count, k), dtype=bool)
    lists[rows[top], place[top]], hits[rows[top], place[top]] = items[top], is_target[order][top]
    return lists, hits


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


def _mean(values: NDArray[Any], group: Ints) -> Score:
    sums = np.bincount(group, values, minlength=USER_GROUPS)
    others = len(group) - np.bincount(group, minlength=USER_GROUPS)
    without = (sums.sum() - sums) / np.where(others, others, np.nan)
    return Score(float(sums.sum() / len(group)), without.tolist())


def _coverage(lists: Ints, group: Ints, item_count: int) -> Score:
    shown = np.zeros((USER_GROUPS, item_count + 1), dtype=bool)
    shown[group[:, None], lists] = True
    shown = shown[:, :item_count]  # the spare column took the empty places
    groups = shown.sum(axis=0)
    covered = int(np.count_nonzero(groups))
    without = covered - shown[:, groups == 1].sum(axis=1)
    return Score(covered / item_count, (without / item_count).tolist())
