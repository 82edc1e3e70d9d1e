"""All widgets share this base class, which keeps panels up to date and answers the views."""

import contextvars
import json
import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar
from uuid import uuid4

import anywidget
import traitlets
from IPython.display import display

from ...errors import quoted, suggestion
from ...log.interactions import Interactions
from ...render.chart import Chart
from ...render.drawing.export import export
from ...render.figure import Figure
from ...render.lazy import Lazy
from ...render.table import Table, table_text
from ...render.writing import blocks
from ...shards.progress import Stopped, listening, until
from ..chooser import Chooser, Chosen, in_controls
from .background import first_view
from .cell_progress import CellProgress, in_notebook
from .lazy import ChartMakers, TableMakers
from .payloads import Payload, figures
from .plain_words import for_the_app, in_words
from .runtime import bundled, runtime
from .still import Still
from .traits import one_of

Say = Callable[[str], None]

_NOTICEABLE_SECONDS = 0.25
_LARGE_ROWS = 3_000_000


class AuditWidget(anywidget.AnyWidget):
    """This widget builds its panels from its controls, and shows a file chooser until it has data.

    A subclass declares controls and panels as traits, and has a ``_build_x`` method for each panel
    ``_x_panel``.
    """

    _esm = bundled("loader.js")
    _kind: ClassVar[str]
    # These tabs are not built before they are opened.
    _costly_tabs: ClassVar[frozenset[str]] = frozenset()
    _costly_charts: ClassVar[frozenset[str]] = frozenset({"impact"})
    # On large data no tab is built before it is opened, and all work shows a progress message.
    _is_large = False
    _still: Still | None = None
    _own_layout: Any = None
    tab: Any

    still = traitlets.Bool(True, help="Whether displaying also leaves a picture in the notebook.")

    _id = traitlets.Unicode().tag(sync=True)  # The loader finds its own connection by this id.
    _runtime = anywidget.WidgetTrait().tag(sync=True)
    _has_still = traitlets.Bool(False).tag(sync=True)
    _in_app = traitlets.Bool(False).tag(sync=True)  # The app's user has no Python.
    _view = traitlets.Unicode().tag(sync=True)
    _progress = traitlets.Unicode().tag(sync=True)
    _error = traitlets.Unicode().tag(sync=True)
    # The view counts its edits, and is busy until the kernel has answered the last.
    _asked = traitlets.Int().tag(sync=True)
    _answered = traitlets.Int().tag(sync=True)
    # A change has outdated these hidden tabs. Each is built again when it is opened.
    _outdated: Any = traitlets.List().tag(sync=True)

    _tabs: Any = traitlets.List().tag(sync=True)  # The data has something to show in these tabs.

    # While there is no data, these hold what the view has picked so far and the chooser's answer.
    _choice: Any = traitlets.Dict().tag(sync=True)
    _chooser_panel = traitlets.Unicode("null").tag(sync=True)

    def __init__(self, data: Any, controls: Payload) -> None:
        known = [name for name in self.trait_names() if self._is_control(name)]
        if name := min(controls.keys() - {*known, "layout"}, default=""):
            raise TypeError(
                f"{type(self).__name__} has no option {name!r}.{suggestion(name, known)} Its "
                f"controls are {quoted(known)}; keywords for reading go to sl.read()."
            )
        self._lock = threading.RLock()  # The widget's own threads may update it too.
        self._newer_edit = threading.Event()
        if in_notebook():
            runtime()  # This lets the browser load the views while the log is read.
        self._from_view, self._first_controls = False, controls
        self._chooser: Chooser | None = None
        state: Payload = {}
        # Controls are checked and panels built first, so that a failure leaves no open widget.
        if data is None:
            self._chooser = Chooser(Path.cwd())
            self._browse(state, lambda _: None)
        else:
            with first_view(), CellProgress() as progress, listening(progress.advance):
                self._begin(data, state, progress.say)
        own_id = uuid4().hex
        super().__init__(model_id=own_id, _id=own_id, _runtime=runtime(), **state)
        self._own_layout = None if "layout" in controls else self.layout
        self.observe(self._control_changed, known)
        self.on_msg(lambda _, request, __: self._heard(request))

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        """Keep the data, and return the controls with the defaults that depend on it added."""
        raise NotImplementedError

    def _empty_tabs(self) -> set[str]:
        """Return the tabs that the data has nothing for, which cannot be opened."""
        return set()

    @traitlets.validate("tab")
    def _available_tab(self, proposal: Any) -> str:
        empty = self._empty_tabs()
        return one_of(proposal, [tab for tab in proposal.trait.values if tab not in empty])

    @staticmethod
    def _data_of(chosen: Chosen) -> Any:
        """Return the part of the chooser's result that this kind of widget takes as its data."""
        return chosen.splits or chosen.log

    def _begin(self, data: Any, state: Payload, say: Say) -> None:
        """Take the data, set the controls, and put the first panels into ``state``."""
        # This keeps the control values that each panel was built for, and its longest build time.
        self._built: dict[str, tuple[list[Any], float]] = {}
        controls = self._take(data, self._first_controls, say)
        state["_tabs"] = [t for t in self.traits()["tab"].values if t not in self._empty_tabs()]
        self._from_view = True
        try:
            with self.hold_trait_notifications():
                for name, value in controls.items():
                    setattr(self, name, value)
        finally:
            self._from_view = False
        self._refresh(state, lambda text, _: say(text), all_tabs=not in_notebook())
        self._chooser, state["_view"] = None, self._kind

    def _browse(self, state: Payload, say: Say) -> None:
        """Open the chosen data if the view asks to, or else put the chooser into ``state``."""
        assert self._chooser is not None
        if self._choice.get("open"):
            say("Reading the data")
            self._begin(self._data_of(self._chooser.open(self._choice)), state, say)
        else:
            view = json.dumps(self._chooser.view(self._choice))
            state |= {"_view": "chooser", "_chooser_panel": view}

    def _choose_again(self, choice: Payload) -> None:
        """Go back to the file chooser with this choice, which may open data at once."""
        self._chooser, self._choice = Chooser(Path.cwd()), choice
        self._update()

    @property
    def charts(self) -> Mapping[str, Chart]:
        """Return every chart by name, for the current values of the controls."""
        self._settle()
        # Impacts and ladders take seconds, so only those charts wait until they are asked for.
        names = list(self._chart_makers())
        made = {name: self._chart(name) for name in names if name not in self._costly_charts}

        def figure(name: str) -> Figure:
            return made.get(name) or self._chart(name)

        return Lazy({name: partial(figure, name) for name in names}, Chart)

    def _settle(self) -> None:
        """Wait for any work that would change the charts and tables, such as tuning."""

    def _chart_makers(self) -> ChartMakers:
        raise NotImplementedError

    @property
    def tables(self) -> Mapping[str, Table]:
        """Return every table by name, for the current values of the controls."""
        self._settle()

        def table(name: str) -> blocks.TextTable:
            return self._with_remark(self._table_makers()[name](), name)

        return Lazy({name: partial(table, name) for name in self._table_makers()}, Table)

    def _with_remark(self, table: blocks.TextTable, name: str) -> blocks.TextTable:
        """Say in the caption what the controls would say, since the table leaves them behind."""
        return replace(table, caption=f"{table.caption} {self._remark(name)}".strip())

    def _table_makers(self) -> TableMakers:
        raise NotImplementedError

    def _picture(self) -> tuple[str, list[str]]:
        """Return the name of the still's default chart, and the lines of text above it."""
        raise NotImplementedError

    def _remark(self, chart: str) -> str:
        """Return a remark on the controls, for a chart or a table that is shown without them."""
        return ""

    def _chart(self, name: str) -> Figure:
        """Make the named chart for use outside the view, with its remark in the subtitle."""
        chart = self._chart_makers()[name]()
        return replace(chart, subtitle=f"{chart.subtitle} {self._remark(name)}".strip())

    def _figures(self, *names: str) -> Payload:
        """Return the payload of the named charts, and skip those that the data does not have."""
        makers = self._chart_makers()
        return figures({name: makers[name]() for name in names if name in makers})

    def _is_control(self, name: str) -> bool:
        """Return whether a trait is a control, that is, public and not one of anywidget's."""
        inherited = hasattr(anywidget.AnyWidget, name)
        return not (inherited or name.startswith("_"))

    def _control_changed(self, _: object) -> None:
        if not self._from_view:
            self._error = ""
            self._update()

    def _update(self, all_tabs: bool = False, **acknowledgement: int) -> None:
        """Rebuild outdated panels and send all changes in one message, so the view redraws once."""

        def say(text: str, expected_seconds: float) -> None:
            if expected_seconds > _NOTICEABLE_SECONDS and not all_tabs:
                self._progress = text

        if self._still and self._redraws_still:
            self._still.cancel()  # Its picture would be outdated, and take a core from this work.
        changes: Payload = {"_outdated": []}
        try:
            with self._lock, listening(self._advance):
                if self._chooser:
                    self._browse(changes, lambda text: say(text, math.inf))
                else:
                    self._refresh(changes, say, all_tabs)
        except Stopped:
            del changes["_outdated"]
            acknowledgement = {}
            raise
        except (Exception, KeyboardInterrupt) as error:
            changes["_error"] = in_controls(in_words(error)) if self._chooser else in_words(error)
            raise
        finally:
            with self.hold_sync():
                for trait, value in {**changes, **acknowledgement, "_progress": ""}.items():
                    setattr(self, trait, value)
            if self._still and self._redraws_still:
                self._still.redraw()

    @property
    def _redraws_still(self) -> bool:
        """Return whether an update should also redraw the still."""
        return True

    def _advance(self, text: str, _: float | None) -> None:
        """Show in the view how far a long pass over shards on disk has come."""
        self._progress = f"{self._progress.partition(' · ')[0] or 'Working'} · {text}"

    def _refresh(self, changes: Payload, say: Callable[[str, float], None], all_tabs: bool) -> None:
        """Build each panel whose controls have changed, and put it into ``changes``.

        Hidden tabs are only marked as outdated. With ``all_tabs`` they are built too, unless they
        are among ``_costly_tabs`` or the data is large.
        """
        eager = all_tabs and not self._is_large
        hidden = set(self._costly_tabs if eager else self.traits()["tab"].values) - {self.tab}
        outdated, empty = [], self._empty_tabs()
        for trait, declared in self.traits(controls=lambda given: given is not None).items():
            name = trait.removeprefix("_").removesuffix("_panel")
            if name in empty:
                continue
            state = [getattr(self, control) for control in declared.metadata["controls"]]
            built_for, took = self._built.get(name, (None, 0.0))
            if built_for != state and name in hidden:
                outdated.append(name)
            elif built_for != state:
                say(f"Computing {declared.metadata['label']}", math.inf if self._is_large else took)
                start = time.perf_counter()
                payload = getattr(self, f"_build_{name}")()
                changes[trait] = self._as_json(payload)
                self._built[name] = state, max(took, time.perf_counter() - start)
        changes["_outdated"] = outdated

    def _as_json(self, payload: Payload | None) -> str:
        shown = for_the_app(payload) if self._in_app else payload
        return json.dumps(shown, separators=(",", ":"), allow_nan=False)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Answer the view's request to redraw, or take a control's change from a linked widget."""
        asked = sync_data.pop("_asked", self._answered)
        if sync_data and not self._from_browser(partial(super().set_state, sync_data)):
            self.send_state(list(sync_data))
        self._newer_edit = threading.Event()
        answer = partial(self._answer, asked, self._newer_edit)
        # A thread answers, so that the kernel stays free to receive the next edit.
        if self._is_large and in_notebook():
            threading.Thread(target=contextvars.copy_context().run, args=[answer]).start()
        else:
            answer()

    def _answer(self, asked: int, newer_edit: threading.Event) -> None:
        """Update the view and acknowledge request number ``asked``, unless a newer edit comes."""
        # Errors are suppressed because the view already shows them, and a stop because the newer
        # edit brings its own answer.
        with self._lock, until(newer_edit), suppress(Exception, KeyboardInterrupt, Stopped):
            if not newer_edit.is_set():
                self._update(_answered=asked)

    def _edit(self, changes: Payload) -> None:
        """Apply a view's edit, either whole or not at all.

        ``js/src/shared/kernel/edits.ts`` explains why an edit comes as a message.
        """

        def apply() -> None:
            with self.hold_sync(), self.hold_trait_notifications():
                for name, value in changes.items():
                    if self._is_control(name) or name == "_choice":
                        self.set_trait(name, value)

        self._from_browser(apply)

    def _from_browser(self, change: Callable[[], None]) -> bool:
        """Apply a change that came from the browser, and return whether it worked.

        Nobody would see an exception that is raised here, so the view shows its message instead.
        """
        self._from_view, self._error = True, ""
        try:
            with self._lock, listening(self._advance):
                change()
        except (Exception, KeyboardInterrupt) as error:
            self._error = in_words(error)
            return False
        finally:
            self._from_view = False
        return True

    def _heard(self, request: Payload) -> None:
        """Handle a view's edit or button press, or its request for panels, a file or table text."""
        if "edit" in request:
            self._newer_edit.set()
            self._edit(request["edit"])
            return
        content = []
        try:
            if "poll" in request:
                with self._lock:
                    self.send_state([name for name in self.keys if name.endswith("_panel")])
            elif "action" in request:
                self._error = ""
                self._act(request["action"], request)
            elif "table" in request:
                table = self._with_remark(blocks.TextTable(**request["table"]), self.tab)
                content = [table_text(table, request["format"]).encode()]
            else:
                content = [self._file(request)]
        except Exception as error:
            self._error = in_words(error)
        self.send({"id": request.get("id")}, content)

    def _act(self, action: str, about: Payload) -> None:
        """Do what a button in the view asks for. ``about`` is the whole request."""
        raise NotImplementedError

    def _file(self, asked: Payload) -> bytes:
        """Return the content of the file that the view asks to download."""
        chart = self._chart(asked["chart"])
        return export(chart, asked["format"], asked.get("width"), asked.get("title", True))

    def __repr__(self) -> str:
        return f"{type(self).__name__}: run the notebook for the live view."

    def _ipython_display_(self) -> None:
        self._runtime = runtime()
        self._has_still = bool(self.still and in_notebook())
        bundle, metadata = self._repr_mimebundle_() or ({}, {})
        display(bundle, metadata=metadata, raw=True)
        # While the browser draws the open tab, the others are built.
        if not (self._chooser or self._is_large):
            with suppress(Exception):
                self._update(all_tabs=True)
        if self._has_still:
            if self._still:
                self._still.cancel()
            self._still = Still(self._pictured, self._id)

    def _pictured(self) -> tuple[Figure, list[str]]:
        """Return the open tab's chart and the lines that sum up the view, for the still."""
        with self._lock:
            summary, lines = self._picture()
            wanted = (name for name in self._charts_of_tab() if name in self._chart_makers())
            return self._chart(next(wanted, summary)), lines

    def _charts_of_tab(self) -> list[str]:
        """Return the names of the charts that the still could show for the open tab.

        The first one that exists takes the place of the default chart from ``_picture``.
        """
        return []

    def close(self) -> None:
        if self._still:
            self._still.cancel()
        # ipywidgets would keep the layout that it made open for as long as the kernel lives.
        if self._own_layout:
            self._own_layout.close()
        super().close()


def any_large(logs: Iterable[Interactions]) -> bool:
    """Return whether any log is not in memory, or has too many events to update a view quickly."""
    return any(not log._shards.in_memory or len(log) > _LARGE_ROWS for log in logs)
