"""This module keeps ScoreViewer's scores up to date with its files, claims and tuning."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import traitlets

from ..errors import DataError, require_choice
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.claims.reading import claims_in_text
from ..evaluation.lists.choices import KEYWORDS
from ..evaluation.scores.evaluator import Evaluator
from ..evaluation.scores.scores import Scores
from ..splits.split import Split
from ..splits.splitters.per_user import leave_one_out
from .chooser import Chosen
from .list_files import ListFiles
from .shared.audit_widget import AuditWidget, Say, any_large
from .shared.payloads import Payload
from .shared.traits import FromData, choice, panel
from .tuning import BackgroundTuning

# The scores depend on these controls.
SCORED = (
    "selected_split",
    "files",
    "readings",
    "queries",
    "tune",
    "_tuned",
    "claimed",
    "negatives",
)


class ScoringWidget(AuditWidget):
    """This widget holds finished scores, or scores the chosen files on the chosen split."""

    _splits = FromData[dict[str, Split]]()

    metric = traitlets.Unicode().tag(sync=True)
    selected_split = traitlets.Unicode().tag(sync=True)
    files: Any = traitlets.List(traitlets.CUnicode()).tag(sync=True)
    readings: Any = traitlets.Dict(traitlets.Dict()).tag(sync=True)
    queries = choice("all", "answered")
    tune = traitlets.Bool(True).tag(sync=True)
    claimed = traitlets.Unicode().tag(sync=True)
    negatives = traitlets.CInt(None, allow_none=True, min=10).tag(sync=True)
    metrics: Any = traitlets.List(traitlets.Unicode()).tag(sync=True)

    _tuning_panel = traitlets.Unicode("null").tag(sync=True)
    _files_panel = panel("the files", *SCORED)

    def __init__(
        self,
        scores: Scores | ScoresBySplit | Split | Mapping[str, Split] | None = None,
        **controls: Any,
    ) -> None:
        self._several = scores if isinstance(scores, ScoresBySplit) else None
        self._finished = scores if isinstance(scores, Scores) else None
        self._evaluators: dict[Split, Evaluator] = {}
        self._latest: tuple[tuple[object, ...], Scores] | None = None
        self._tuned: frozenset[object] = frozenset()
        self._tuning = BackgroundTuning(self._send_tuning)
        self._is_seen = False  # Nothing is tuned in the background until a view is drawn.
        self._files = ListFiles(Path.cwd())
        self._offered: list[str] = []
        self._known_files: list[str] = []  # These stay in the list if they are renamed or deleted.
        super().__init__(scores, controls)

    @staticmethod
    def _data_of(chosen: Chosen) -> Any:
        return chosen.splits or {"leave-one-out": leave_one_out(chosen.log)}

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        split = data.split if isinstance(data, Scores) else data
        if self._several:
            split = {name: self._several[name].split for name in self._several}
            shown = self._several._table_makers(self._several._metric)["results"]().shown
            controls = {"tab": "splits", "metrics": list(shown)} | controls
        splits = {split._assignment.log.name: split} if isinstance(split, Split) else split
        if not isinstance(splits, Mapping) or not splits:
            raise DataError("Pass what sl.evaluate(split, {'name': lists}) gives, or a split.")
        self._splits = {str(name): each for name, each in splits.items()}
        self._evaluators = {each: Evaluator(each) for each in splits.values() if not self._given}
        self._is_large = any_large(each._assignment.log for each in splits.values())
        metric = self._given._results.metric if self._given else "NDCG@10"
        return {"selected_split": next(iter(self._splits)), "metric": metric} | controls

    @property
    def _given(self) -> Scores | None:
        """Return the finished scores of the selected split, if the viewer was given such."""
        if self._several is None:
            return self._finished
        return self._several[self.selected_split or next(iter(self._several))]

    @property
    def scores(self) -> Any:
        """Return the scores that the view shows, once the baselines are tuned.

        The files are scored again if they have changed.
        """
        self._settle()
        return self._several or self._shown

    @property
    def _shown(self) -> Scores:
        """Return the scores so far. Until tuning has ended, those are of quick, fixed baselines."""
        if self._given:
            return self._given
        state = self._state, self._is_tuned, self.tune
        if self._latest is None or self._latest[0] != state:
            if self.comm:
                self._progress = "Scoring the lists and the baselines"
            is_preview = self.tune and not self._is_tuned
            self._latest = state, self._scoring(self._is_tuned, is_preview)()
        return self._latest[1]

    @property
    def _is_tuned(self) -> bool:
        return bool(self.tune and self._subject in self._tuned)

    @property
    def _subject(self) -> object:
        """Return what the baselines are tuned for."""
        return self._evaluator, self.negatives

    def _scoring(self, tune: bool, is_preview: bool = False) -> Callable[[], Scores]:
        """Return a function that scores the files as they are now, in whichever thread."""
        models = self._files.models(self._evaluator, self.files, self.readings)
        how = self.queries, tune, self.negatives, claims_in_text(self.claimed), is_preview
        return partial(self._evaluator.score, models, None, None, *how)

    def _tuning_work(self) -> Callable[[], None]:
        subject, score = self._subject, self._scoring(tune=True)

        def work() -> None:
            score().ladder  # noqa: B018 - its fits are kept, so that the view need not wait
            self._tuned |= {subject}
            self._update()

        return work

    def _settle(self) -> None:
        if not self._given and self.tune and not self._is_tuned:
            self._tuning.stop()
            self._tuning_work()()

    def _refresh(self, changes: Payload, say: Callable[[str, float], None], all_tabs: bool) -> None:
        """Go back to the scores' own metric if the chosen one has gone with a pasted table."""
        if self.metric not in self._shown._results.accuracy:
            self._edit({"metric": self._shown._results.metric})
        super()._refresh(changes, say, all_tabs)

    def _update(self, all_tabs: bool = False, **acknowledgement: int) -> None:
        super()._update(all_tabs, **acknowledgement)
        if self._given or self._chooser:
            return
        if self._is_seen and self.tune and not self._is_tuned:
            self._tuning.start(self._subject, self._tuning_work())
        else:
            self._tuning.stop()
        self._send_tuning()

    def _send_tuning(self) -> None:
        if self.comm:
            state = {"text": self._tuning.text, "running": self._tuning.running}
            self._tuning_panel = self._as_json(state)

    def close(self) -> None:
        self._tuning.stop()
        super().close()

    @property
    def _evaluator(self) -> Evaluator:
        split = self._splits.get(self.selected_split) or next(iter(self._splits.values()))
        return self._evaluators[split]

    @property
    def _state(self) -> object:
        """Return everything that the files' scores depend on, to tell when they are outdated."""
        stamps = [(file, self._files.stamp(file, self.readings)) for file in self.files]
        return self._evaluator, stamps, self.queries, self.claimed, self.negatives

    @traitlets.validate("files", "readings", "queries")
    def _usable_files(self, proposal: Any) -> Any:
        """Validate the controls that choose the files of lists and say how to read and score them.

        A file that cannot be read is no error here, since the view shows what is needed to read it.
        """
        name = proposal.trait.name
        if self._given and proposal.value not in ([], {}, "all"):
            raise traitlets.TraitError(
                f"{name}= needs a viewer of a split, not of finished scores."
            )
        try:
            for file in proposal.value if name != "queries" else ():
                if file not in self._known_files:
                    self._files.require(file)
                for keyword in proposal.value[file] if name == "readings" else ():
                    require_choice("readings", keyword, KEYWORDS)
        except DataError as error:
            raise traitlets.TraitError(str(error)) from None
        return proposal.value

    @traitlets.validate("claimed", "negatives", "metrics")
    def _usable_claims(self, proposal: Any) -> Any:
        """Validate a pasted table, the sampling that it is set beside, and a table's metrics."""
        name, value = proposal.trait.name, proposal.value
        try:
            if name == "metrics":
                for metric in value:
                    require_choice(name, metric, self._shown._results.summary["metric"].unique())
            elif value and self._given:
                raise DataError(f"{name}= needs a viewer of a split. Pass it to evaluate instead.")
            elif value and name == "claimed":
                claims_in_text(value)
        except DataError as error:
            raise traitlets.TraitError(str(error)) from None
        return value

    def _build_files(self) -> Payload | None:
        if self._given:
            return None
        self._offered, self._known_files = self._files.offered(), list(self.files)
        runs = self._files.models(self._evaluator, self.files, self.readings).values()
        return {
            "splits": list(self._splits),
            "offered": self._offered,
            "files": [self._files.payload(self._evaluator, f, self.readings) for f in self.files],
            "some": self.queries != "all" or not all(run.answers.answered.all() for run in runs),
        }

    def _act(self, action: str, about: Payload) -> None:
        """Begin tuning, or update the view if a file has appeared, vanished or changed.

        The view asks for the latter when the user turns to the list of files.
        """
        is_outdated = self._latest is not None and self._latest[0][0] != self._state
        if action == "tune":
            self._is_seen = True
            self._update()
        elif is_outdated or self._files.offered() != self._offered:
            self._built = {} if is_outdated else {**self._built, "files": ([], 0.0)}
            self._update()
