"""The widgets that show one or several logs share this base class."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ...audit.profiling import Profile
from ...audit.survey import LogSurvey
from ...audit.thresholds import Thresholds, resolve_limits
from ...errors import DataError
from ...log.interactions import Interactions
from ...reading.read import LogLike, as_log
from ...units import listed
from ..chooser import Chosen
from .audit_widget import AuditWidget, Say, any_large
from .notebook_code import NotebookCode
from .payloads import Payload
from .traits import FromData

Setting = TypeVar("Setting")


class LogWidget(AuditWidget):
    """This widget reads one or several logs and keeps a profile of each, by name."""

    _given = FromData[dict[str, Profile]]()
    _accept: frozenset[str] = frozenset()

    def __init__(
        self,
        logs: LogLike | Mapping[str, LogLike] | None = None,
        *,
        thresholds: Thresholds | None = None,
        **controls: Any,
    ) -> None:
        self._limits = resolve_limits(thresholds)
        self._last_view: tuple[object, dict[Interactions, Profile]] = (None, {})
        super().__init__(logs, controls)

    @staticmethod
    def _data_of(chosen: Chosen) -> Any:
        return chosen.logs

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        named = _read_logs(data, say)
        self._given = {name: self._profile(name, log) for name, log in named.items()}
        self._code = NotebookCode(data, named)
        self._is_large = any_large(named.values())
        return self._defaults(list(named)) | controls

    def _keep(self, logs: Mapping[str, Interactions]) -> None:
        """Show these logs in the place of those so far. One that stays keeps its profiles."""
        known = {profile.log: profile for profile in self._given.values()}
        self._given = {n: known.get(log) or self._profile(n, log) for n, log in logs.items()}

    def _profile(self, name: str, log: Interactions) -> Profile:
        """Return the profile of a whole log, which the widget shows under this name."""
        return Profile(log, self._limits, self._accept)

    def _defaults(self, names: list[str]) -> Payload:
        """Return the first values of the controls that depend on the logs with these names."""
        raise NotImplementedError

    @property
    def _any_clock(self) -> bool:
        return any(profile.log.timed for profile in self._given.values())

    def _viewed(
        self, view: Callable[[Interactions, Setting], Interactions], setting: Setting | None
    ) -> dict[str, Profile]:
        """Return the profiles of the logs after ``view`` has applied ``setting`` to each.

        Without a setting the logs stay as given. Only the latest setting's profiles are cached.
        """
        if setting is None:
            return dict(self._given)
        if self._last_view[0] != setting:
            self._last_view = setting, {}
        viewed = self._last_view[1]
        for log in (each.log for each in self._given.values() if each.log not in viewed):
            viewed[log] = Profile(view(log, setting), self._limits, self._accept)
        return {name: viewed[each.log] for name, each in self._given.items()}

    @property
    def _untimed_aside(self) -> str:
        """Return a sentence on the logs that a range or a clock leaves as they are, if any."""
        untimed = [name for name, each in self._given.items() if not each.log.timed]
        return f" That does not apply to {listed(untimed)}, for lack of a clock." if untimed else ""


def surveys(profiles: Mapping[str, Profile]) -> dict[str, LogSurvey]:
    return {name: profile._survey for name, profile in profiles.items()}


def _read_logs(logs: LogLike | Mapping[str, LogLike], say: Say) -> dict[str, Interactions]:
    """Read one log or several and return them by name, reporting progress to ``say``."""
    if not isinstance(logs, Mapping):
        say("Reading the log")
        log = as_log(logs)
        return {log.name: log}
    if not logs:
        raise DataError("There is no log to show. Pass one, or several as {'name': log}.")
    named = {}
    for name, source in logs.items():
        say(f"Reading {name}")
        named[str(name)] = as_log(source, str(name))
    return named
