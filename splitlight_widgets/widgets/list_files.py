"""This module finds the files of lists that ScoreViewer offers, and reads those that are chosen.

Its view is ``js/src/score_viewer/files.tsx``.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..evaluation.lists.choices import UnclearListsError
from ..evaluation.lists.read_lists import read_lists
from ..evaluation.lists.sources import column_names, file_labels
from ..evaluation.scores.evaluator import Evaluator
from ..evaluation.scores.gathering import GivenRun
from .chooser import Chooser, in_controls
from .shared.payloads import Payload

Readings = Mapping[str, Mapping[str, Any]]


class ListFiles:
    """This reads each file once for as long as neither it nor its keywords change."""

    def __init__(self, root: Path) -> None:
        self._folder = Chooser(root)
        self._read: dict[str, tuple[object, GivenRun | DataError]] = {}

    def offered(self) -> list[str]:
        return self._folder.files()

    def require(self, file: str) -> None:
        self._folder.inside(file)

    def stamp(self, file: str, readings: Readings) -> object:
        """Give a value that changes whenever the file would be read differently."""
        keywords = dict(readings.get(file, {}))
        changed: list[object] = []
        names = keywords.get("item_names")
        for each in (file, names) if isinstance(names, str) else (file,):
            with suppress(DataError, OSError):
                changed.append(self._folder.inside(each).stat().st_mtime_ns)
        return keywords, changed

    def models(
        self, evaluator: Evaluator, files: Sequence[str], readings: Readings
    ) -> dict[str, GivenRun]:
        """Give the files that can be scored, by their models' names."""
        found = (self._run(evaluator, file, readings) for file in files)
        named = zip(file_labels(files), found, strict=True)
        return {name: run for name, run in named if isinstance(run, GivenRun)}

    def payload(self, evaluator: Evaluator, file: str, readings: Readings) -> Payload:
        run, columns = self._run(evaluator, file, readings), []
        with suppress(DataError):
            columns = column_names(self._folder.inside(file))
        shown = {"file": file, "columns": columns, "reading": "", "problem": "", "answers": []}
        if isinstance(run, GivenRun):
            return shown | {"reading": " ".join(run.notes)}
        if not isinstance(run, UnclearListsError):
            return shown | {"problem": in_controls(str(run))}
        answers = [[meaning, dict(keywords)] for keywords, meaning in run.answers]
        return shown | {"problem": run.problem, "answers": answers}

    def _run(self, evaluator: Evaluator, file: str, readings: Readings) -> GivenRun | DataError:
        stamp = evaluator, self.stamp(file, readings)
        if file not in self._read or self._read[file][0] != stamp:
            try:
                keywords = dict(readings.get(file, {}))
                if isinstance(keywords.get("item_names"), str):
                    keywords["item_names"] = self._folder.inside(keywords["item_names"])
                lists = read_lists(self._folder.inside(file), **keywords)
                self._read[file] = stamp, evaluator.join(lists)
            except DataError as error:
                self._read[file] = stamp, error
        return self._read[file][1]
