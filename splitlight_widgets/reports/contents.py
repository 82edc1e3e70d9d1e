"""This module gathers what a report is about: logs, their splits, and any experiment and scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..audit.profiling import Profile
from ..audit.split_audit import SplitAudit
from ..errors import DataError, quoted
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.experiment.summary import FinishedRuns
from ..evaluation.protocols import Protocols
from ..evaluation.scores.scores import Scores
from ..evaluation.scoring.masking import by_source
from ..log.interactions import Interactions, require_events
from ..reading.read import as_log
from ..splits.exchange.several import made_splits
from ..splits.split import Split, require_split

_MOST_AUDITED = 4


@dataclass(frozen=True)
class AuditedDataset:
    """This holds the profile of one log, and the audits of its splits by name."""

    profile: Profile
    audits: Mapping[str, SplitAudit]


@dataclass(frozen=True)
class Contents:
    """This holds all that a report covers. The experiment is judged on ``metric``."""

    datasets: Mapping[str, AuditedDataset]
    experiment: FinishedRuns | None
    metric: str
    scores: Scores | ScoresBySplit | None

    @property
    def audits(self) -> dict[str, SplitAudit]:
        """Return the audits of all logs' splits, by names that tell them apart."""
        return {name: audit for name, _, audit in self.splits()}

    def splits(self) -> Iterator[tuple[str, str, SplitAudit]]:
        """Yield each split's name, its log's name, and its audit.

        With several logs, a split's name is made to include that of its log.
        """
        for log, dataset in self.datasets.items():
            for name, audit in dataset.audits.items():
                if len(self.datasets) > 1 and log not in name:
                    name = log if name == "split" else f"{log}, {name}"
                yield name, log, audit


def data_of(
    scores: Scores | ScoresBySplit | None,
) -> dict[str, tuple[Interactions, dict[str, Split]]]:
    """Return the logs and splits behind some scores. Of a large grid, only the log is audited."""
    if scores is None:
        raise DataError("There is nothing to report on. Pass a log, a split or scores=.")
    if isinstance(scores, Scores):
        return logs_with_splits(scores.split, None)
    splits, found = {name: scores[name].split for name in scores}, {}
    for names in by_source({name: split.log for name, split in splits.items()}):
        log, own = splits[names[0]].log, {name: splits[name] for name in names}
        if len(names) == 1:
            found[names[0]] = log, {"split": own[names[0]]}
        else:
            name = names[0] if log.name in found else log.name
            found[name] = log, own if len(own) <= _MOST_AUDITED else {}
    return found


def logs_with_splits(logs: Any, splits: Any) -> dict[str, tuple[Interactions, dict[str, Split]]]:
    """Return each log with its splits, by name, from the arguments of :func:`report`.

    A split that is given under a log's name goes with that log. Among several logs, any other split
    goes with the last one that it was made from.
    """
    if isinstance(splits, Protocols):
        splits = made_splits(splits)[0]
    if not isinstance(logs, Mapping):
        log = _log(logs)
        return {log.name: (log, _named(logs if isinstance(logs, Split) else None) | _named(splits))}
    if not logs:
        raise DataError("There is no log to report on. Pass one, or several as {'name': log}.")
    found = {
        str(name): (_log(each, str(name)), _named(each if isinstance(each, Split) else None))
        for name, each in logs.items()
    }
    for name, given in (splits if isinstance(splits, Mapping) else _named(splits)).items():
        if str(name) in found:
            found[str(name)][1].update(_named(given))
            continue
        require_split(given)
        owners = [own for log, own in found.values() if len(found) == 1 or _stems_from(given, log)]
        if not owners:
            raise DataError(
                f"The split {name!r} was not made from {quoted(found)}. Say whose it is: "
                f"splits={{{next(iter(found))!r}: {{{name!r}: split}}}}."
            )
        owners[-1][str(name)] = given
    return found


def _log(given: Any, name: str = "") -> Interactions:
    log = given.log if isinstance(given, Split) else as_log(given, name)
    require_events(log)
    return log


def _named(splits: Any) -> dict[str, Split]:
    named = splits if isinstance(splits, Mapping) else {} if splits is None else {"split": splits}
    for split in named.values():
        require_split(split)
    return {str(name): split for name, split in named.items()}


def _stems_from(split: Split, log: Interactions) -> bool:
    """Return whether the split was made from ``log``, or from a log that was derived from it."""
    ancestor: Interactions | None = split._assignment.log
    while ancestor is not None and ancestor is not log:
        ancestor = ancestor._parent
    return ancestor is log
