"""This package audits recommender-system interaction logs and their splits."""

from importlib import import_module
from typing import TYPE_CHECKING

from .audit.metric import Finding
from .audit.profiling import Profile, profile
from .audit.remedy import Remedy
from .audit.split_audit import SplitAudit, audit_split
from .errors import DataError
from .log.interactions import Interactions
from .preprocessing.preprocess import preprocess
from .reading.datasets import load
from .reading.read import read
from .reading.sample import sample
from .splits.cutoffs.suggestion import suggest_split
from .splits.exchange.loading import read_split
from .splits.exchange.several import save_splits
from .splits.split import Split
from .splits.splitters.at_random import random_split
from .splits.splitters.global_time import global_time_split
from .splits.splitters.per_user import leave_one_out

if TYPE_CHECKING:
    from .evaluation.by_split.evaluate import evaluate
    from .evaluation.by_split.scores_by_split import ScoresBySplit
    from .evaluation.experiment.experiment import Experiment, run_experiment
    from .evaluation.impact.impact import Impact, impact
    from .evaluation.lists.read_lists import Lists, read_lists
    from .evaluation.protocols import protocols
    from .evaluation.scores.scores import Scores
    from .render.chart import Chart
    from .render.table import Table
    from .reports.report import Report, read_report, report
    from .widgets.collision_viewer import CollisionViewer
    from .widgets.comparer import SplitComparer
    from .widgets.profiler import DatasetProfiler
    from .widgets.score_viewer import ScoreViewer
    from .widgets.shuffle_experiment import ShuffleExperiment

__all__ = [
    "Chart",
    "CollisionViewer",
    "DataError",
    "DatasetProfiler",
    "Experiment",
    "Finding",
    "Impact",
    "Interactions",
    "Lists",
    "Profile",
    "Remedy",
    "Report",
    "ScoreViewer",
    "Scores",
    "ScoresBySplit",
    "ShuffleExperiment",
    "Split",
    "SplitAudit",
    "SplitComparer",
    "Table",
    "audit_split",
    "evaluate",
    "global_time_split",
    "impact",
    "leave_one_out",
    "load",
    "preprocess",
    "profile",
    "protocols",
    "random_split",
    "read",
    "read_lists",
    "read_report",
    "read_split",
    "report",
    "run_experiment",
    "sample",
    "save_splits",
    "suggest_split",
]

# These names are imported on first use, so that a script that only audits loads neither widgets nor
# charts.
_LATER = {
    "Chart": "render.chart",
    **dict.fromkeys(("Experiment", "run_experiment"), "evaluation.experiment.experiment"),
    "Scores": "evaluation.scores.scores",
    "ScoresBySplit": "evaluation.by_split.scores_by_split",
    "evaluate": "evaluation.by_split.evaluate",
    **dict.fromkeys(("Lists", "read_lists"), "evaluation.lists.read_lists"),
    **dict.fromkeys(("Impact", "impact"), "evaluation.impact.impact"),
    "protocols": "evaluation.protocols",
    "Table": "render.table",
    "ScoreViewer": "widgets.score_viewer",
    **dict.fromkeys(("Report", "read_report", "report"), "reports.report"),
    "CollisionViewer": "widgets.collision_viewer",
    "DatasetProfiler": "widgets.profiler",
    "ShuffleExperiment": "widgets.shuffle_experiment",
    "SplitComparer": "widgets.comparer",
}


def __getattr__(name: str) -> object:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_LATER[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
