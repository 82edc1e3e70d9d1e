"""Is this a log that papers report on, and if nearly, how do its counts differ?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...log.interactions import Interactions

_NEAR = 0.1
_CORE = "after 5-core"
_CLEAN = "after 5-core without consecutive repeats"
_ONE_PASS = "after SASRec's single pass of 5-core"
_CORE_CALL = "sl.preprocess(log, min_user=5, min_item=5)"
_CLEAN_CALL = "sl.preprocess(log, min_user=5, min_item=5, drop_consecutive=True)"


class Counts(NamedTuple):
    """These are a log's numbers of users, items and events."""

    users: int
    items: int
    events: int


class Version(NamedTuple):
    """A version is a dataset at one stage of preprocessing, with its counts and their source."""

    dataset: str
    stage: str
    counts: Counts
    source: str

    def __str__(self) -> str:
        return f"{self.dataset} {self.stage} ({self.source})"


PUBLISHED = [
    Version(dataset, stage, Counts(*counts), source)
    for dataset, stage, *counts, source in [
        ("ML-100K", "as released", 943, 1_682, 100_000, "GroupLens"),
        ("ML-1M", "as released", 6_040, 3_706, 1_000_209, "SplitLight"),
        ("ML-1M", _CORE, 6_040, 3_416, 999_611, "SASRec, Pseudo-Sequence, Time to Split"),
        ("ML-20M", "as released", 138_493, 26_744, 20_000_263, "Time to Split"),
        ("ML-20M", _CORE, 138_493, 18_345, 19_984_024, "Time to Split"),
        ("Amazon Beauty 2014", _CORE, 22_363, 12_101, 198_502, "SplitLight, Time to Split"),
        ("Amazon Beauty 2014", _ONE_PASS, 52_204, 57_289, 394_908, "SASRec's released file"),
        ("Amazon Beauty 2014", "as BERT4Rec has it", 40_226, 54_542, 353_962, "BERT4Rec"),
        ("Amazon Sports 2014", _CORE, 35_598, 18_357, 296_337, "Time to Split"),
        ("Amazon Video Games 2014", _ONE_PASS, 31_013, 23_715, 287_107, "SASRec's released file"),
        ("Diginetica", "as released", 310_324, 122_993, 1_235_380, "SplitLight"),
        ("Diginetica", _CLEAN, 61_279, 25_593, 485_903, "SplitLight, Time to Split"),
        ("Steam", _ONE_PASS, 334_730, 13_047, 3_686_172, "SASRec's released file"),
        ("Steam", _CORE, 281_460, 11_961, 3_555_275, "Pseudo-Sequence's notebook"),
        ("Steam", "as BERT4Rec has it", 281_428, 13_044, 3_488_885, "BERT4Rec"),
        ("BeerAdvocate", _CORE, 14_635, 22_074, 1_475_412, "Time to Split"),
        ("Yoochoose", f"sampled, {_CLEAN}", 335_203, 20_758, 2_792_229, "Time to Split"),
        ("Zvuk", f"sampled, {_CLEAN}", 19_267, 150_206, 8_087_953, "Time to Split"),
    ]
]
# For the datasets that are also passed around without times, these are measured on the edition that
# has them: the collision rate, and the share of leave-one-out's targets that tie with their input.
TIMED_EDITIONS = {
    ("Amazon Beauty 2014", _CORE): (0.390, 0.435),
    ("ML-1M", "as released"): (0.529, 0.421),
    ("ML-1M", _CORE): (0.529, 0.421),
}
_CALLS = {_CORE: _CORE_CALL, _CLEAN: _CLEAN_CALL}


def compare_with_published(log: Interactions) -> str | None:
    """Say which published version has the log's counts, or how they differ from the nearest.

    Return ``None`` if no version is within 10% and the raw log matches none either. Counts alone
    are compared, so a match says nothing about the rows or their order.
    """
    ours = _counts(log)
    if same := next(_equal(ours), None):
        order = "" if log.timed else " Without times, its order may still differ from theirs."
        order += f" {timed}" if (timed := timed_edition(log)) else ""
        return f"These are the counts of {same}.{order}{_way_to_the_papers(same)}"
    origin = next(_equal(_counts(log._raw)), None) if log._raw is not log else None
    rivals = [each for each in PUBLISHED if origin is None or each.dataset == origin.dataset]
    nearest = min(rivals, key=lambda version: _distance(ours, version.counts))
    if origin is None and _distance(ours, nearest.counts) > _NEAR:
        return None
    differences = [
        f"{abs(mine - theirs):,} {'more' if mine > theirs else 'fewer'} "
        + (kind if abs(mine - theirs) > 1 else kind.removesuffix("s"))
        for kind, mine, theirs in zip(Counts._fields, ours, nearest.counts, strict=True)
        if mine != theirs
    ]
    start = (
        f"This log comes from {origin.dataset}" if origin else "The counts are near published ones"
    )
    return f"{start}: it has {', '.join(differences)} than {nearest}."


def timed_edition(log: Interactions) -> str:
    """Say what the times show of a published dataset, if this log is that one without them."""
    same = None if log.timed else next(_equal(_counts(log._raw)), None)
    if same is None:
        return ""
    if shares := TIMED_EDITIONS.get((same.dataset, same.stage)):
        return (
            f"In the timed edition of {same.dataset}, {shares[0]:.0%} of the events share a "
            f"timestamp with the one before, and so do {shares[1]:.0%} of leave-one-out's targets. "
            "Their order is the file's, and this edition cannot show that."
        )
    if same.dataset.startswith("Amazon"):
        return (
            f"The timed edition of {same.dataset} has only whole days, so the order within a day "
            "is the file's, and this edition cannot show that."
        )
    return ""


def _counts(log: Interactions) -> Counts:
    return Counts(log._user_count, int(np.count_nonzero(log._item_counts)), len(log))


def _equal(counts: Counts) -> Iterator[Version]:
    """Yield the published versions that have exactly these counts."""
    return (version for version in PUBLISHED if version.counts == counts)


def _distance(ours: Counts, theirs: Counts) -> float:
    """Return the largest relative difference among the counts: max |ours / theirs − 1|."""
    return max(abs(mine / other - 1) for mine, other in zip(ours, theirs, strict=True))


def _way_to_the_papers(version: Version) -> str:
    """For a dataset as released, return a sentence on how to get the counts that papers report."""
    later = [each for each in PUBLISHED if each.dataset == version.dataset and each.stage in _CALLS]
    if version.stage != "as released" or not later:
        return ""
    users, items, events = later[0].counts
    return (
        f" Papers mostly report {users:,} users, {items:,} items and {events:,} events, which "
        f"{_CALLS[later[0].stage]} gives."
    )
