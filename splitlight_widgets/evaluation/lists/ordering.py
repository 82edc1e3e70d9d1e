"""This module decides what orders each list and in which direction, and asks if it is unclear."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, Mask, changes, occurrences, runs, stable_order
from ...errors import quoted
from ...reading.columns import ENOUGH_ROWS, locate, usual_role
from . import values
from .choices import Answer, Choices, UnclearListsError
from .entries import Entries


@dataclass(frozen=True)
class Order:
    """An order has the names and values of a rank and a score. With neither, rows stay as given."""

    rank: str | None = None
    score: str | None = None
    ranks: Floats | None = None
    scores: Floats | None = None

    def describe(self) -> str:
        by = [f"{self.rank} (lowest first)"] if self.rank else []
        by += [f"{self.score} (highest first)"] if self.score else []
        return f"ordered by {', then '.join(by)}" if by else "in the order given (best first)"

    @property
    def keys(self) -> list[Floats]:
        """These values rise along a list: the leading key, and then any that breaks its ties."""
        ranks = [] if self.ranks is None else [self.ranks]
        return ranks if self.scores is None else [*ranks, -self.scores]

    def sorting(self, owner: Ints) -> Ints | None:
        """Return the rows that group the entries by list, best first, or None if they stand so."""
        grouped = None if (owner[1:] >= owner[:-1]).all() else stable_order(owner)
        keys = self.keys if grouped is None else [key[grouped] for key in self.keys]
        begins = changes(owner if grouped is None else owner[grouped])
        falls, ties = np.zeros_like(begins[1:]), ~begins[1:]
        for key in keys:
            falls |= ties & (key[1:] < key[:-1])
            ties = ties & (key[1:] == key[:-1])
        if not falls.any():
            return grouped
        order = np.lexsort((*keys[::-1], np.cumsum(begins)))
        return order if grouped is None else grouped[order]


def decide_order(entries: Entries, owner: Ints, choices: Choices, explained: str | None) -> Order:
    """Choose the columns that order the lists, from the caller's keywords or from the data.

    ``owner`` numbers each entry's list. The column ``explained`` has parted the lists, so it cannot
    order them.
    """
    said = {"rank": choices.rank, "score": choices.score}
    said = {role: column for role, column in said.items() if column is not None}
    numeric = {
        name: column
        for name, column in entries.beside.items()
        if name != explained
        and not _says_nothing_of_order(name)
        and values.is_meant_as_numbers(column, name)
    }
    if not said and not entries.own_order:
        numbers = {name: values.as_numbers(column, name) for name, column in numeric.items()}
        return _only_reading(entries, dict(sorted(numbers.items())), owner, choices)
    chosen = {role: name for role, name in entries.own_order.items() if role in said or not said}
    for role, column in said.items():
        if column is False:
            chosen.pop(role, None)
        elif isinstance(column, str):
            chosen[role] = list(entries.beside)[locate(list(entries.beside), role, column)]
    if not chosen and len(said) == 1:
        # The caller has passed over one kind of column, so a usual name of the other counts.
        role = "score" if "rank" in said else "rank"
        named = list(filter(values.names_score if role == "score" else values.names_rank, numeric))
        if len(named) > 1:
            raise _which_orders(named, choices)
        chosen = {role: named[0]} if named else {}
    numbers = {role: values.as_numbers(entries.beside[name], name) for role, name in chosen.items()}
    return Order(chosen.get("rank"), chosen.get("score"), numbers.get("rank"), numbers.get("score"))


def _says_nothing_of_order(name: str) -> bool:
    is_id = usual_role(name) in ("user", "item") or values.names_query(name)
    return is_id or values.names_index(name)


def _only_reading(
    entries: Entries, numbers: Mapping[str, Floats], owner: Ints, choices: Choices
) -> Order:
    """Take the order on which every column of numbers agrees."""
    grouped = Order().sorting(owner)
    within = ~changes(owner if grouped is None else owner[grouped])[1:]

    def steps_along(column: Floats) -> Floats:
        with np.errstate(invalid="ignore"):  # Two infinite scores differ by NaN, which is no step.
            found: Floats = np.diff(column)
        found[~within | np.isnan(found)] = 0
        return found

    as_given = {n: steps_along(v if grouped is None else v[grouped]) for n, v in numbers.items()}

    def steps(name: str, rows: Ints | None) -> Floats:
        return as_given[name] if rows is grouped else steps_along(numbers[name][rows])

    varying = [name for name in numbers if steps(name, grouped).any()]
    ranks = [name for name in varying if values.names_rank(name)]
    scores = [name for name in varying if values.names_score(name)]
    if entries.lengths is not None and any((steps(name, grouped) < 0).any() for name in ranks):
        raise _which_orders(varying, choices)  # A list in a cell has an order of its own.
    if not ranks and not scores and len(varying) == 1:
        moves = steps(varying[0], grouped)
        scores = (
            varying if _could_only_be_scores(varying[0], numbers, moves, entries, owner) else []
        )
    if not ranks and not scores:
        if varying:
            raise _which_orders(varying, choices)
        ranks = [name for name in numbers if values.names_rank(name) and not within.any()]
        scores = [name for name in numbers if values.names_score(name) or values.names_rank(name)]
        if not scores and entries.lengths is None and _is_scattered(owner):
            raise choices.question(
                "The rows of a query are scattered over the table, and no column orders them.",
                Answer({"rank": False}, "the order of the rows counts, best first"),
            )
        if scores and not ranks:  # Nothing varies, so all the items of a list tie.
            return Order(score=scores[0], scores=numbers[scores[0]])
    rank, score = next(iter(ranks), None), next(iter(scores), None)
    order = Order(rank, score, numbers.get(rank or ""), numbers.get(score or ""))
    rows = order.sorting(owner)
    for name in (name for name in varying if name != (rank or score)):
        moves = steps(name, rows)
        rises, falls = bool((moves > 0).any()), bool((moves < 0).any())
        is_score = name in scores or values.names_rating(name)
        twin = rank if name in ranks else score if name in scores else None
        ties_differ = twin is not None and ((moves == 0) != (steps(twin, rows) == 0)).any()
        if ties_differ or (falls if name in ranks else rises if is_score else rises and falls):
            raise _which_orders(varying, choices)
    return order


def _could_only_be_scores(
    name: str, numbers: Mapping[str, Floats], steps: Floats, entries: Entries, owner: Ints
) -> bool:
    """Tell whether the one column of numbers, called ``rating`` or unnamed, must hold scores."""
    agrees_with_rows = not (steps > 0).any()
    if values.names_rating(name):
        are_stars = not (numbers[name] * 2 % 1).any() and numbers[name].max() <= 10
        is_sorted = agrees_with_rows or not (steps < 0).any()
        is_replays = values.names_query_id(entries.keys.name)
        return not are_stars and (is_replays or is_sorted or _is_scattered(owner))
    counts_down = bool(np.isin(steps, (0, -1)).all())  # These may be ranks, with the worst first.
    return entries.anonymous and agrees_with_rows and not counts_down


def _is_scattered(owner: Ints) -> bool:
    """Tell whether the rows stand neither list by list, nor with all first places first."""
    if np.count_nonzero(changes(owner)) == np.count_nonzero(np.bincount(owner)):
        return False
    return bool((np.diff(occurrences(owner)) < 0).any())


def _which_orders(names: list[str], choices: Choices) -> UnclearListsError:
    """Make the error that asks which of these columns orders the lists."""

    def answers() -> Iterator[Answer]:
        for name in sorted(
            names, key=lambda n: not (values.names_rank(n) or values.names_score(n))
        ):
            if not values.names_rank(name):
                yield Answer({"score": name}, f"the highest {name} is the best")
            if not (values.names_score(name) or values.names_rating(name)):
                yield Answer({"rank": name}, f"the lowest {name} is the best")
        yield Answer({"rank": False, "score": False}, "the order given counts, best first")

    problem = f"{quoted(names)} might order the lists."
    if len(names) > 1:
        problem = f"Each of {quoted(names)} might order the lists, and they disagree."
    return choices.question(problem, *answers())


def places_of(begins: Mask, ranks: Floats | None) -> Ints:
    """Give each entry's place in its list, from 0. The entries are in their order.

    A whole rank says where an item stands, also if the rows before it were left out.
    """
    starts, lengths = runs(begins)
    place: Ints = np.arange(len(begins), dtype=np.int32) - np.repeat(starts, lengths).astype("i4")
    if ranks is None or not len(ranks):
        return place
    ahead = ranks - min(ranks.min(), 1) - place
    if ranks.min() < 0 or not 0 < ahead.max() < 2**30 or (ranks % 1).any():
        return place
    if len(ranks) >= ENOUGH_ROWS and np.ptp(ranks) + 1 == len(np.unique(ranks)) == len(ranks):
        return place  # Such ranks only count the rows of the whole table.
    # No two items may share a place, so each is at least as far ahead as the one before it.
    floor = (np.cumsum(begins) - 1) * (int(ahead.max()) + 1)
    moved: Ints = np.maximum.accumulate(floor + ahead.clip(0).astype(np.int64)) - floor
    return place + moved
