"""This module makes, saves and reopens reports."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..audit.metric import Status, worst
from ..audit.profiling import Profile, resolve_earlier, resolve_until
from ..audit.split.reference import Reference
from ..audit.split_audit import SplitAudit
from ..audit.survey import Surveys
from ..audit.thresholds import Thresholds, resolve_limits
from ..audit.waiving import Accept, resolve_accepted
from ..documents import REPORT_FORMAT, REPORT_VERSIONS, unknown_version
from ..errors import DataError, quoted, require_choice
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.experiment.experiment import Experiment
from ..evaluation.experiment.summary import FinishedRuns
from ..evaluation.scores.scores import Scores
from ..files import PathLike, staged
from ..reading.read import LogLike
from ..reading.times.date_arguments import DateLike
from ..render.drawing.export import pdf
from ..render.table import Table
from ..render.writing import html, latex, markdown
from ..splits.assignment import STAGES, Stage
from ..splits.split import Split
from .contents import AuditedDataset, Contents, data_of, logs_with_splits
from .dataset_tables import dataset_tables
from .document import Document, complete, describe, logs_of, with_records
from .outline import outline, title

ENDINGS = (".html", ".md", ".tex", ".json")


class Report:
    """A report holds an audit of logs and splits, to save as a file and hand to others.

    Its figures, impacts and remedies are not worked out until it is first saved.
    """

    def __init__(
        self, facts: Document, whole: Callable[[], Document], for_comparing: Callable[[], Document]
    ) -> None:
        self._facts, self._whole = facts, whole
        # This gives the document with each log's record, without working out its slow parts.
        self._for_comparing = for_comparing

    @property
    def methods(self) -> str:
        """Return a paragraph for the methods section of a paper."""
        return str(self._facts["methods"])

    @property
    def verdict(self) -> Status:
        """Return the worst of the verdicts on the logs, the splits and the scores."""
        parts = *logs_of(self._facts), *self._facts["splits"], self._facts.get("scores")
        return worst(part["verdict"] for part in parts if part)

    @property
    def tables(self) -> Mapping[str, Table]:
        """Return the tables for a paper's section on its data, by name.

        ``size`` and ``order`` have a row per log. If there are splits, ``splits`` has a row for
        each.
        """
        return {name: Table(table) for name, table in dataset_tables(self._facts).items()}

    def save(self, path: PathLike) -> Path:
        """Write the report as ``.html``, ``.json``, ``.md`` or ``.tex``, and return its path.

        The last two come with a folder of figures beside the file.
        """
        target = Path(path).expanduser()
        files, folder = self._files(target.name), _figure_folder(target.name)
        if len(files) > 1 and target.is_file():
            # Text and figures cannot be replaced in one move. So the report first points at a
            # copy of its new figures, and whenever the process is killed the two agree.
            _write(target.parent, self._files(target.name, f"{folder}-partial-{uuid4().hex[:8]}"))
        _write(target.parent, files)
        for copy in target.parent.glob(f"{folder}-partial-{'[0-9a-f]' * 8}"):
            shutil.rmtree(copy)
        return target

    def _files(self, name: str, folder: str = "") -> dict[str, bytes]:
        """Return the content of each file of a report called ``name``, by its relative path.

        The figures come before the report's own file, so that it never points at a missing one.
        """
        ending, document = require_ending(name), self._document
        heading, blocks, folder = title(document), outline(document), folder or _figure_folder(name)
        svgs = {f"{folder}/{figure['name']}": figure["svg"] for figure in document["figures"]}
        match ending:
            case ".json":
                return {name: (json.dumps(document, indent=1) + "\n").encode()}
            case ".html":
                return {name: _utf8(html.page(heading, blocks))}
            case ".md":
                figures = {f"{stem}.svg": _utf8(svg) for stem, svg in svgs.items()}
                return figures | {name: _utf8(markdown.page(heading, blocks, folder))}
            case _:
                figures = {f"{stem}.pdf": pdf(svg) for stem, svg in svgs.items()}
                return figures | {name: _utf8(latex.page(heading, blocks, folder))}

    @cached_property
    def _document(self) -> Document:
        return self._whole()

    def __repr__(self) -> str:
        return f"{title(self._facts)}: {self.verdict}. Write it with .save('audit.html')."


def report(
    log: LogLike | Split | Mapping[str, LogLike | Split] | None = None,
    splits: Split | Mapping[str, Split | Mapping[str, Split]] | None = None,
    experiment: Any = None,
    *,
    scores: Any = None,
    stage: Stage = "test",
    reference: Reference | LogLike | None = None,
    thresholds: Thresholds | None = None,
    against: Any = None,
    until: DateLike | None = None,
    accept: Accept = None,
    impact: bool = True,
) -> Report:
    """Audit logs and their splits, for saving as HTML, Markdown, LaTeX or JSON.

    Args:
        log: A log, or several by name, which gives tables with a row for each. By default the
            data of the ``scores``.
        splits: A split, or several by name. With several logs, each goes with the log that it
            was made from, or under that log's name.
        experiment: From :func:`run_experiment`, or a :class:`ShuffleExperiment`. The runs that
            have ended so far are reported, and its conclusion is on its chosen metric.
        scores: From :func:`evaluate`, or a :class:`ScoreViewer`.
        stage, reference: As for :func:`audit_split`.
        thresholds, against, until, accept: As for :func:`profile`.
        impact: Whether saving works out each finding's impact and remedy, and each log's ladder.
            That takes about half a minute.

    >>> log = sl.sample()
    >>> audit = sl.report(log, {"LOO": sl.leave_one_out(log)})
    >>> audit.verdict, "The split LOO is leave-one-out" in audit.methods
    ('warning', True)
    """
    require_choice("stage", stage, STAGES)
    limits, surveys = resolve_limits(thresholds), Surveys()
    accepted, last_day = resolve_accepted(accept), resolve_until(until, against)
    datasets, base = {}, "preprocessed" if reference is None else reference
    scored = _scores_of(scores)
    data = data_of(scored) if log is None else logs_with_splits(log, splits)
    for name, (own, its_splits) in data.items():
        audits = {
            n: SplitAudit(s, stage, base, limits, surveys, accepted) for n, s in its_splits.items()
        }
        earlier = resolve_earlier(against, name, limits)
        datasets[name] = AuditedDataset(Profile(own, limits, accepted, earlier, last_day), audits)
    contents = Contents(datasets, *_results_of(experiment), scored)
    whole = partial(complete, contents, impact)
    return Report(describe(contents), whole, lambda: with_records(describe(contents), contents))


def read_report(path: PathLike) -> Report:
    """Reopen a ``.json`` report, to save it in another format without the data.

    >>> path = sl.report(sl.sample(), impact=False).save("audit.json")
    >>> sl.read_report(path).save("audit.html").name
    'audit.html'
    """
    source = Path(path).expanduser()
    try:
        document = json.loads(source.read_bytes())
        if document["format"] != REPORT_FORMAT:
            raise ValueError("it has another format")
        if (version := document["version"]) in REPORT_VERSIONS:
            figures = document["figures"]
            if not all(re.fullmatch(r"\w+", figure["name"]) for figure in figures):
                raise ValueError("a figure's name is no plain word")
            html.page(title(document), outline(document))  # This raises if a part is missing.
            return Report(document, lambda: document, lambda: document)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DataError(
            f"{source} is not a whole JSON report ({error}). Pass one that Report.save wrote."
        ) from error
    raise unknown_version(source, version, max(REPORT_VERSIONS))


def require_ending(name: str) -> str:
    """Return a file name's ending in lower case, or raise if no report can be saved with it."""
    ending = Path(name).suffix.lower()
    if ending not in ENDINGS:
        raise DataError(f"A report cannot be saved as {name!r}. End it in {quoted(ENDINGS)}.")
    return ending


def _figure_folder(name: str) -> str:
    """Return the name of a report's folder of figures, in letters that LaTeX and links accept.

    If the report's name has any other letters, a hash of it keeps the folder's name unique.
    """
    ending = require_ending(name)
    plain = re.sub(r"[^\w-]+", "-", Path(name).stem, flags=re.ASCII).strip("-")
    words = [plain] if plain else []
    if name != plain + ending:
        words.append(hashlib.sha256(os.fsencode(name)).hexdigest()[:8])
    return "-".join([*words, ending[1:], "figures"])


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        with staged(folder / name) as draft:
            draft.write_bytes(content)


def _results_of(given: Any) -> tuple[FinishedRuns | None, str]:
    """Return the finished runs of an experiment or its widget, and the chosen metric."""
    if given is None:
        return None, ""
    experiment = getattr(given, "experiment", given)  # A widget gives the experiment that it shows.
    if not isinstance(experiment, Experiment):
        raise DataError(
            "experiment= takes a ShuffleExperiment or what run_experiment() gives, not "
            f"{type(given).__name__}."
        )
    results = experiment._so_far
    if not results.outcomes:
        raise DataError("The experiment has no results yet. Call its run() first.")
    return results, experiment._full_metric


def _scores_of(given: Any) -> Scores | ScoresBySplit | None:
    scores = getattr(given, "scores", given)  # A widget gives the scores that it shows.
    if scores is not None and not isinstance(scores, Scores | ScoresBySplit):
        raise DataError(f"scores= takes what evaluate() gives, not {type(given).__name__}.")
    return scores


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # A file's name may hold bytes that are not text.
