"""This module searches for remedies, and offers one only after it has worked on the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from ..errors import DataError
from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from ..splits.changes import CHANGES, Change
from ..splits.splitters.global_time import GlobalTimeSplit
from ..splits.splitters.splitter import Splitter
from .causes import preprocessing
from .log.questions.returns import quantity_column
from .log.questions.size import sequence_lengths
from .metric import STATUSES, Finding
from .remedy import Remedy
from .result import Result
from .split.stage import StageSurvey
from .survey import LogSurvey

_NOTICEABLY_LESS = 0.9
_LEAST_USERS, _LEAST_KEPT = 50, 0.1
_EARLIER = (0.9, 0.8, 0.7, 0.5)
_OF_DUPLICATES = (
    "duplicate_rows",
    "more_duplicates",
    "shared_interactions",
    "target_in_input",
    "stage_overlap",
)

Keywords = dict[str, Any]


def find_remedy(
    before: Result[Any], finding: Finding, audit: Callable[[Any], Result[Any]]
) -> Remedy | None:
    """Return the first candidate that lowers the finding and raises no new warning.

    If there is none and the finding is a warning, fall back on the first candidate that lowers it
    and leaves no more warnings than there were before. ``audit`` audits the log or split that a
    candidate gives.
    """
    warned, second_best = _warned(before), None
    for remedy in _candidates(before._survey, finding):
        try:
            after = audit(remedy.apply())
        except DataError:  # The candidate may leave no event, for example.
            continue
        if _is_usable(before, after) and _is_lowered(finding, before, after):
            if _warned(after) <= warned:
                return remedy
            if (
                second_best is None
                and finding.status == "warning"
                and len(_warned(after)) <= len(warned)
            ):
                second_best = remedy
    return second_best


def _warned(result: Result[Any]) -> set[str]:
    """Return the causes of the result's warnings."""
    return {finding.cause for finding in result.findings if finding.status == "warning"}


def _is_usable(before: Result[Any], after: Result[Any]) -> bool:
    """Tell whether a remedy leaves enough data.

    A log must keep a tenth of its events. A split must have train events and at least 50 target
    users, or as many as before if it had fewer.
    """
    if not isinstance(after._survey, StageSurvey):
        return len(after._survey.log) >= _LEAST_KEPT * len(before._survey.log)
    users, were = after._survey.target_users, before._survey.target_users
    return bool(after._survey.train.events) and users >= max(1, min(were, _LEAST_USERS))


def _is_lowered(finding: Finding, before: Result[Any], after: Result[Any]) -> bool:
    """Tell whether a remedy made the finding less severe.

    Either its status improves, or it stays at "attention" and its value improves by over 10%.
    """
    now = after._cell(finding.name)
    if now.status is None:  # The changed data does not allow the finding to be judged.
        return False
    if now.status != finding.status:
        return STATUSES.index(now.status) < STATUSES.index(finding.status)
    limits, was = before._limits.get(finding.name), before._cell(finding.name).value
    if limits is None or finding.status == "warning":
        return False
    less, more = (now.value, was) if limits.bad == "over" else (was, now.value)
    return less < _NOTICEABLY_LESS * more


def _candidates(survey: Any, finding: Finding) -> Iterator[Remedy]:
    """Yield the remedies to try for a finding: further preprocessing, then other splitters."""
    if not isinstance(survey, StageSurvey):
        for change in _filters(survey, finding):
            yield Remedy(change, survey.log, _keeping_promises(survey.log, change))
        return
    assignment, source = survey.assignment, survey.source.log
    splitter = assignment.splitter if isinstance(assignment.splitter, Splitter) else None
    written = "log" if splitter and not assignment.has_copies else "split.log"
    for change in _filters(survey.source, finding) if splitter else ():
        yield Remedy(change, source, _keeping_promises(source, change), splitter, written)
    for change, kind, arguments in _splitters(splitter, finding):
        try:
            yield Remedy(change, source, None, kind.of(arguments), written)
        except DataError:  # These arguments do not go together.
            continue


def _keeping_promises(log: Interactions, change: Change) -> Preprocess:
    """Return the change as a step of preprocessing that keeps the earlier steps' filters.

    Otherwise it could bring back what they removed, such as consecutive repeats or rare items.
    """
    step, earlier = Preprocess(**change.preprocessing), preprocessing(log)
    return replace(
        step,
        drop_consecutive=any(each.drop_consecutive for each in (step, *earlier)),
        min_user=max(each.min_user for each in (step, *earlier)),
        min_item=max(each.min_item for each in (step, *earlier)),
    )


def _filters(log: LogSurvey, finding: Finding) -> Iterator[Change]:
    """Yield each change of the preprocessing that may remove the fault.

    None may only hide it. So new item ids are no remedy for an order that follows the ids, and
    dropping consecutive repeats is none for the other repeats.
    """
    name = finding.name
    types = ["", "_of_any_type"] if "event" in log.log._roles else [""]
    if finding.cause == "ties":
        yield CHANGES["ties"]
    if name in _OF_DUPLICATES:
        yield from (CHANGES[f"duplicates{each}_dropped"] for each in types)
    if finding.cause == "repeats":
        if name.startswith("consecutive"):
            yield from (CHANGES[f"repeats{each}_dropped"] for each in types)
        yield CHANGES["all_repeats_dropped"]
    if name == "dominant_user":
        second_longest = int(sequence_lengths(log).values[-2:].min())
        yield replace(CHANGES["dominant_user_dropped"], preprocessing={"max_user": second_longest})
    if name == "negative_quantity":
        keywords = {"drop_negative": quantity_column(log)}
        yield replace(CHANGES["returns_dropped"], preprocessing=keywords)
    if name == "sequence_length_mean" and finding.status == "warning":
        yield CHANGES["short_dropped"]


def _splitters(
    splitter: Splitter | None, finding: Finding
) -> Iterator[tuple[Change, type[Splitter], Keywords]]:
    """Yield a change, a class of splitter and its arguments for each split that may help."""
    given = splitter.arguments if splitter else {}
    if finding.cause == "leakage":
        kept = {name: given[name] for name in ("hold_out", "target_events") if name in given}
        for more, drop in product(_with_more_targets(0.9), (False, True)):
            fresh = {"validation": "last", "drop_cold_items": drop}
            yield CHANGES["global_time"], GlobalTimeSplit, kept | fresh | more
    if splitter is None:
        return
    for change in _changed_options(splitter, finding):
        if change.splitting.keys() <= splitter.options().keys():
            yield change, type(splitter), {**given, **change.splitting}


def _changed_options(splitter: Splitter, finding: Finding) -> Iterator[Change]:
    """Yield each change of the splitter's arguments that may help."""

    def with_more(name: str, keywords: Keywords, words: str = "") -> Change:
        change = CHANGES[name]
        action = f"{change.action} {words}".strip()
        return replace(change, action=action, splitting={**change.splitting, **keywords})

    others = list(_with_more_targets(splitter.arguments.get("quantile") or 0.9))
    match finding.cause:
        case "cold_items":
            yield CHANGES["cold_dropped"]
            yield from (with_more("cold_dropped", each, "and holding out more") for each in others)
        case "cold_users":
            yield CHANGES["cold_users_dropped"]
        case "stale_train":
            yield CHANGES["train_up_to_cutoff"]
        case "split_baskets" | "split_session_share":
            name = "whole_baskets" if finding.cause == "split_baskets" else "whole_sessions"
            yield CHANGES[name]
            yield with_more(name, {"target": "last"}, "(each user's last)")
        case "target_gaps" | "position_ks":
            yield from (CHANGES[f"{rule}_targets"] for rule in ("successive", "random", "last"))
        case "target_users":
            yield from (with_more("more_targets", each) for each in others)


def _with_more_targets(latest: float) -> Iterator[Keywords]:
    """Yield the arguments for ever earlier cutoffs, starting at the quantile ``latest``.

    The cutoffs come first without a change of target rule, and then with successive targets.
    """
    quantiles = [latest, *(each for each in _EARLIER if each < latest)]
    for rule, quantile in product(({}, {"target": "successive"}), quantiles):
        yield {"quantile": quantile, "cutoff": None, "validation_cutoff": None} | rule
