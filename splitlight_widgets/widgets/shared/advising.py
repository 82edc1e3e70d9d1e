"""Widgets that show findings share this code, which gives each cause an impact and a remedy."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any

import traitlets

from ...audit.result import Result
from ...evaluation.impact.impact import Impact, impact_chart, impact_table
from ...models.model import installed_backend
from ...render.figure import Figure
from ...render.writing import blocks
from .advisor import Advisor
from .audit_widget import AuditWidget
from .payloads import Payload, figures


class AdvisingWidget(AuditWidget):
    """This widget shows the impact and the remedy of each cause beside its findings.

    The work does not start until a view asks for it, which the view does once it is drawn.
    """

    _advice_panel = traitlets.Unicode("null").tag(sync=True)
    _is_advising = False

    @property
    def _results(self) -> Mapping[str, Result[Any]]:
        """Return the profiles or split audits that the widget shows, by name."""
        raise NotImplementedError

    def _add(self, name: str, fixed: Any) -> None:
        """Show a fixed log or split beside the others."""
        raise NotImplementedError

    @cached_property
    def _advisor(self) -> Advisor:
        return Advisor(self._send_advice)

    @property
    def impacts(self) -> Mapping[str, Impact]:
        """Return what :func:`impact` gives for each log or split that has enough data, by name.

        This blocks until all of them are measured.
        """
        found = {name: self._advisor.impact(each._subject) for name, each in self._results.items()}
        return {name: each for name, each in found.items() if isinstance(each, Impact)}

    @property
    def _has_all_prices(self) -> bool:
        """Return whether the advisor has finished with the impact of every log or split."""
        return all(each._subject in self._advisor.impacts for each in self._results.values())

    def _measured(self) -> dict[str, Impact]:
        """Return the impacts that are already measured and not empty, without waiting."""
        found = {n: self._advisor.impacts.get(r._subject) for n, r in self._advisor.results.items()}
        return {
            n: each for n, each in found.items() if isinstance(each, Impact) and len(each._table)
        }

    def _impact_chart(self) -> Figure:
        return impact_chart(self.impacts)

    def _impact_table(self) -> blocks.TextTable:
        return impact_table(self.impacts)

    def _update(self, all_tabs: bool = False, **acknowledgement: int) -> None:
        with self._lock:
            super()._update(all_tabs, **acknowledgement)
            if self._is_advising and not self._chooser:
                self._advisor.want(self._results)
                self._send_advice()

    def _act(self, action: str, about: Payload) -> None:
        """Start advising, start or stop training SASRec, or apply a remedy, as the view asks.

        On large data, advising starts only if the request insists.
        """
        if action == "advise" and (about.get("insist") or not self._is_large):
            self._is_advising = True
        elif action == "train":
            self._advisor.train(self._results[about["result"]]._subject, about["cause"])
        elif action == "stop":
            self._advisor.stop_training()
        elif action == "fix":
            remedy = self._advisor.remedies[self._results[about["result"]]][about["cause"]]
            assert remedy is not None
            if (name := f"{about['result']}, {remedy._label}") not in self._results:
                self._add(name, remedy.apply())
                self._built.clear()
        self._update()
        self._send_advice()

    def _send_advice(self) -> None:
        """Send the current advice to the view, and redraw the still if it shows the impacts."""
        with self._lock:
            if self.comm:
                self._advice_panel = json.dumps(self._advice(), separators=(",", ":"))
            if self._still and self.tab == "impact":
                self._still.redraw()

    def _advice(self) -> Payload:
        """Return the payload with the advisor's state and all that it has found so far."""
        advisor, measured = self._advisor, self._measured()
        is_working = any(each._subject not in advisor.impacts for each in advisor.results.values())
        found = ((name, advisor.impacts.get(r._subject)) for name, r in advisor.results.items())
        notes = {
            name: each.notes if isinstance(each, Impact) else [each] for name, each in found if each
        }
        return {
            "state": "working" if is_working else "done" if self._is_advising else "asleep",
            "causes": {name: self._causes(name, each) for name, each in advisor.results.items()},
            "trains": bool(installed_backend()),
            "notes": list(dict.fromkeys(note for each in notes.values() for note in each)),
            "table": asdict(impact_table(measured)) if measured else None,
            **figures({"impact": impact_chart(measured)} if measured else {}),
        }

    def _causes(self, name: str, result: Result[Any]) -> Payload:
        """Return the remedy, impact and SASRec result that are known for each cause of a result."""
        advisor = self._advisor
        causes: Payload = {}
        for cause, remedy in advisor.remedies.get(result, {}).items():
            if remedy:
                is_shown = f"{name}, {remedy._label}" in advisor.results
                causes[cause] = {"code": remedy.code, "fixed": is_shown}
        if impact := self._measured().get(name):
            for row in impact._table.to_dict("records"):
                cause, key = row["cause"], (result._subject, row["cause"])
                causes[cause] = causes.get(cause, {}) | {
                    "impact": impact._sentences[cause],
                    "cost": abs(row["change"]) if row["clear"] else 0,
                    "trained": advisor.trained.get(key, ""),
                    "training": advisor.training == key,
                }
        return causes

    def close(self) -> None:
        if "_advisor" in vars(self):
            self._advisor.close()
        super().close()
