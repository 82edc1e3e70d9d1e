"""Widgets that show findings share this code, which gives each cause an impact and a remedy."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from itertools import count
from typing import Any

import traitlets

from ...audit.remedy import Remedy
from ...audit.result import Result
from ...errors import DataError
from ...evaluation.impact.impact import Impact, impact_chart, impact_table
from ...evaluation.number_text import score_text
from ...evaluation.scores.of_a_log import LogLadder
from ...models.model import installed_backend
from ...render.figure import Figure
from ...render.writing import blocks
from .advisor import Advisor
from .audit_widget import AuditWidget
from .notebook_code import NotebookCode
from .payloads import Payload, figures


class AdvisingWidget(AuditWidget):
    """This widget shows the impact and the remedy of each cause beside its findings.

    Nothing is worked out until a view asks, which it does once it is drawn.
    """

    _advice_panel = traitlets.Unicode("null").tag(sync=True)
    _is_advising = False
    _code: NotebookCode
    _added: tuple[str, ...] = ()  # These name the fixes that can be renamed and removed here.

    @property
    def _results(self) -> Mapping[str, Result[Any]]:
        """Return the profiles or split audits that the widget shows, by name."""
        raise NotImplementedError

    @property
    def _scored(self) -> Mapping[str, Result[Any]]:
        """Return the results whose impacts are measured, which is always on the test stage."""
        return self._results

    @property
    def _subjects(self) -> Mapping[str, Any]:
        """Return the logs or splits by name, as they were given or added."""
        raise NotImplementedError

    def _show(self, subjects: Mapping[str, Any], renamed: Mapping[str, str]) -> None:
        """Show these logs or splits. Controls that name a renamed or removed one follow."""
        raise NotImplementedError

    def _add(self, name: str, fixed: Any) -> None:
        """Show a fixed log or split beside the others."""
        self._added = (*self._added, name)
        self._show({**self._subjects, name: fixed}, {})

    def _name_of_fix(self, name: str, remedy: Remedy) -> str:
        """Name the change first, since it is the end of a long name that gets cut."""
        return f"{remedy._change.label}, {name}"

    @cached_property
    def _advisor(self) -> Advisor:
        return Advisor(self._send_advice, climbs="ladder" in self._costly_charts)

    @property
    def impacts(self) -> Mapping[str, Impact]:
        """Return what :func:`impact` gives for each log or split that has enough data, by name.

        It waits for any that are not measured yet.
        """
        found = {name: self._advisor.impact(each) for name, each in self._scored.items()}
        return {name: each for name, each in found.items() if isinstance(each, Impact)}

    @property
    def _has_all_impacts(self) -> bool:
        """Return whether the advisor has finished with the impact of every log or split."""
        return all(each in self._advisor.impacts for each in self._scored.values())

    def _measured(self) -> dict[str, Impact]:
        """Return the impacts that are already measured and not empty, without waiting."""
        found = {name: self._advisor.impacts.get(r) for name, r in self._advisor.scored.items()}
        return {
            n: each for n, each in found.items() if isinstance(each, Impact) and len(each._table)
        }

    def _impact_chart(self) -> Figure:
        return impact_chart(self.impacts, named=len(self._scored) > 1)

    def _impact_table(self) -> blocks.TextTable:
        return impact_table(self.impacts, named=len(self._scored) > 1)

    def _update(self, all_tabs: bool = False, **acknowledgement: int) -> None:
        with self._lock:
            super()._update(all_tabs, **acknowledgement)
            if self._is_advising and not self._chooser:
                self._advisor.want(self._results, self._scored)
                self._send_advice()

    def _act(self, action: str, about: Payload) -> None:
        """Do what the view asks: advise, train SASRec, or add, rename or remove a fix.

        Large data is advised on only if the user insists.
        """
        if action == "advise" and (about.get("insist") or not self._is_large):
            self._is_advising = True
        elif action == "train":
            self._advisor.train(self._scored[about["result"]], about["cause"])
        elif action == "stop":
            self._advisor.stop_training()
        elif action == "fix":
            self._fix(about["result"], about["cause"])
        elif action == "rename" and about["result"] in self._added:
            self._rename(about["result"], about["name"].strip())
        elif action == "remove" and about["result"] in self._added:
            self._added = tuple(name for name in self._added if name != about["result"])
            self._show({n: s for n, s in self._subjects.items() if n != about["result"]}, {})
        if action in ("fix", "rename", "remove"):
            self._built.clear()
        self._update()
        self._send_advice()

    def _fix(self, name: str, cause: str) -> None:
        remedy = self._results[name]._remedy_for(cause)
        if remedy and not self._is_shown(remedy):
            self._add(_free(self._name_of_fix(name, remedy), self._subjects), remedy.apply())

    def _rename(self, old: str, new: str) -> None:
        if not new or new in self._subjects.keys() - {old}:
            raise DataError("Each log or split needs a name of its own.")
        self._added = tuple(new if name == old else name for name in self._added)
        subjects = {new if name == old else name: each for name, each in self._subjects.items()}
        self._show(subjects, {old: new})

    def _is_shown(self, remedy: Remedy) -> bool:
        """Tell whether a log or split with the remedy's recipe is in the view, by any name."""
        code = remedy._code_on(self._code.of_log(remedy._log))
        return code in map(self._code.of, self._subjects.values())

    def _send_advice(self) -> None:
        """Send the current advice to the view, and redraw the still if it shows the impacts."""
        with self._lock:
            if self.comm:
                self._advice_panel = self._as_json(self._advice())
            if self._still and self.tab == "impact":
                self._still.redraw()

    def _advice(self) -> Payload:
        """Return the payload with the advisor's state and all that it has found so far."""
        advisor, measured = self._advisor, self._measured()
        found = [advisor.impacts.get(result) for result in advisor.scored.values()]
        notes = (each.notes if isinstance(each, Impact) else [each] for each in found if each)
        named = len(advisor.scored) > 1
        return {
            "state": "working" if None in found else "done" if self._is_advising else "asleep",
            "causes": {name: self._causes(each) for name, each in advisor.results.items()},
            "ladders": self._ladders(),
            "added": self._added,
            "trains": bool(installed_backend()),
            "notes": list(dict.fromkeys(note for each in notes for note in each)),
            "table": asdict(impact_table(measured, named)) if measured else None,
            **figures({"impact": impact_chart(measured, named)} if measured else {}),
        }

    def _ladders(self) -> Payload:
        """Return the ladder of each log that has one so far, by name."""
        found = {name: self._advisor.ladders.get(r) for name, r in self._advisor.scored.items()}
        return {
            name: {
                "sentence": each.sentence,
                "tuned": each.is_tuned,
                **figures({"ladder": each.chart}),
            }
            for name, each in found.items()
            if isinstance(each, LogLadder)
        }

    def _causes(self, result: Result[Any]) -> Payload:
        """Return the remedy, impact and SASRec result that are known for each cause of a result."""
        advisor = self._advisor
        causes: Payload = {}
        for cause, remedy in advisor.remedies.get(result, {}).items():
            if remedy:
                code = remedy._code_on(self._code.of_log(remedy._log))
                causes[cause] = {"code": code, "fixed": self._is_shown(remedy)}
        # The findings of the validation stage do not get the impacts of the test stage.
        impact = advisor.impacts.get(result)
        if not isinstance(impact, Impact):
            return causes
        for row in impact._table.to_dict("records"):
            cause, fix = row["cause"], impact._fixes.get(row["cause"])
            shown = causes.setdefault(cause, {})
            shown["impact"], shown["size"] = impact._sentences[cause], impact._sizes.get(cause, 0)
            shown["trained"] = advisor.trained.get((result, cause), "")
            shown["training"] = advisor.training == (result, cause)
            if fix and "code" not in shown:  # Only a split can fix this fault of a log.
                shown["code"] = fix.remedy._code_on(self._code.of_log(result._survey.of_log.log))
            if fix and fix.score is not None:
                shown["outcome"] = (
                    f"With this fix it scores {score_text(fix.score)} and not "
                    f"{score_text(row['before'])}, on other targets."
                )
        return causes

    def close(self) -> None:
        if "_advisor" in vars(self):
            self._advisor.close()
        super().close()


def _free(name: str, taken: Iterable[str]) -> str:
    """Return the name, with a number if it is taken."""
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(each for each in names if each not in taken)
