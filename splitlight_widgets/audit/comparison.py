"""This module compares splits that are given or built from designs, reusing unchanged audits."""

from collections.abc import Mapping, Sequence

from ..errors import DataError
from ..log.interactions import Interactions, require_events
from ..reading.read import LogLike, as_log
from ..splits import designs as by_hand
from ..splits.assignment import Stage
from ..splits.split import Split, require_split
from .split.reference import Reference
from .split_audit import SplitAudit
from .survey import Surveys
from .thresholds import Thresholds, resolve_limits


class Comparison:
    """A comparison holds named splits and caches their audits.

    ``log`` is the log that designs are applied to. It is ``None`` if finished splits were given.
    """

    def __init__(
        self, data: Split | Mapping[str, Split] | LogLike, thresholds: Thresholds | None
    ) -> None:
        self._limits, self.surveys = resolve_limits(thresholds), Surveys()
        self._audited: dict[tuple[Split, Stage, Reference], SplitAudit] = {}
        self.log: Interactions | None = None
        self.splits: dict[str, Split] = {}
        given = {"split": data} if isinstance(data, Split) else data
        if not isinstance(given, Mapping):
            self.log = as_log(given)
            require_events(self.log)
        elif not given:
            raise DataError("There is no split to show. Pass one, or several as {'name': split}.")
        else:
            for name, split in given.items():
                require_split(split)
                self.splits[str(name)] = split

    def redesign(self, designs: Sequence[by_hand.Design]) -> list[by_hand.Design]:
        """Build the splits of these designs, and return the designs with defaults filled in."""
        if self.log is None or not designs:
            raise DataError("designs= needs at least one split, and a widget made from a log.")
        self.splits = by_hand.build(self.log, designs, self.splits)
        return [by_hand.describe(*named, self.log) for named in self.splits.items()]

    def audits(self, stage: Stage, reference: Reference) -> dict[str, SplitAudit]:
        """Return each split's audit by name, and forget the audits of splits that are gone."""
        keys = {name: (split, stage, reference) for name, split in self.splits.items()}
        current = self.splits.values()
        self._audited = {key: audit for key, audit in self._audited.items() if key[0] in current}
        for key in set(keys.values()) - self._audited.keys():
            self._audited[key] = self._new_audit(*key)
        return {name: self._audited[key] for name, key in keys.items()}

    def _new_audit(self, split: Split, stage: Stage, reference: Reference) -> SplitAudit:
        """Make an audit that shares its work with those of the stage against other references."""
        audit = SplitAudit(split, stage, reference, self._limits, self.surveys)
        for earlier in self._audited.values():
            if earlier.split is split and earlier.stage == stage:
                audit._survey.share_work_with(earlier._survey)
                break
        return audit
