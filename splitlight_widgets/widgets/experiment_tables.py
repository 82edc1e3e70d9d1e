"""These functions build the text and the tables of ``ShuffleExperiment``'s view."""

from dataclasses import asdict
from typing import Any

from ..evaluation.experiment.charts import setting
from ..evaluation.experiment.conditions import CONDITIONS, SHUFFLES
from ..evaluation.experiment.model_ranks import agreement
from ..evaluation.experiment.planner import Planner
from ..evaluation.experiment.study import Study
from ..evaluation.experiment.summary import FinishedRuns, with_metric
from ..evaluation.number_text import SUMMARY_HEADER, score_text, summary_cells, tau_text
from ..evaluation.runner.presets import PRESETS
from ..evaluation.scores.tables import DIFFERENCE_HEADER, difference_cells
from ..models.model import INSTALL_HINT, installed_backend
from ..units import DASH, show
from .shared.payloads import Payload, table

_MOST_RUNS = 300


def setup(planner: Planner, study: Study) -> Payload:
    """Return the options and current settings that the view's design form shows."""
    missing = not installed_backend()
    scoring = next(iter(study.arms.values())).scoring
    models = planner.models.items()
    return {
        "splits": list(study.arms),
        "models": [
            {"name": name, "missing": missing and model.neural, "rates": model.rates}
            for name, model in models
        ],
        "install": INSTALL_HINT if missing else "",
        "meanings": {name: condition.meaning for name, condition in CONDITIONS.items()},
        "shuffles": SHUFFLES,
        "presets": [(name, preset.label) for name, preset in PRESETS.items()],
        "rated": planner.rated,
        "scoring": vars(scoring),
        "metrics": study.metrics,
        "training": _training(study),
    }


def _training(study: Study) -> list[str]:
    """Describe the training settings in a line for each split and group of networks."""
    lines = []
    for name, arm in study.arms.items():
        for training, models in study.trainings(name).items():
            line = ", ".join(f"{key}={value}" for key, value in asdict(training).items())
            if training.patience and not arm.stops_early(training):
                line += " (There is no validation, so training cannot stop early.)"
            where = f" on {name}" if len(study.arms) > 1 else ""
            lines.append(f"{', '.join(models)}{where}: {line}")
    return lines


def summary(results: FinishedRuns, metric: str) -> Payload:
    found, labels = results.of_metric(metric).to_dict("records"), _name_header(results.study)
    rows = ([*_names(results.study, row), *summary_cells(row)] for row in found)
    return table([*labels, *SUMMARY_HEADER], rows, len(labels))


def flips(results: FinishedRuns, metric: str) -> Payload:
    """Tabulate the pairs of settings between which a significant win becomes a significant loss."""
    pairs, study = agreement(results, metric), results.study
    rows = (
        [
            setting(study, row["split"], row["condition"]),
            setting(study, row["other_split"], row["other_condition"]),
            row["flips"],
            tau_text(row["tau"]),
        ]
        for _, row in pairs[pairs["flips"] != ""].head(_MOST_RUNS).iterrows()
    )
    return table(["From", "To", "Flips", "Kendall's τ"], rows, 3)


def pairs(results: FinishedRuns, metric: str) -> Payload:
    study = results.study
    rows = (
        [
            *(setting(study, row["split"], row["condition"]), row["model"], row["other"]),
            *difference_cells(row),
        ]
        for row in with_metric(results.pairs, metric).head(_MOST_RUNS).to_dict("records")
    )
    return table(["Setting", "Model", "Other", *DIFFERENCE_HEADER], rows, 3)


def runs(results: FinishedRuns, metric: str) -> Payload:
    """Tabulate the first 300 runs, and give the number left out and the devices used."""
    listed = []
    for run, (_, row) in zip(
        results.study.runs, results.runs.head(_MOST_RUNS).iterrows(), strict=False
    ):
        score = (
            results.outcomes[run].scores.get(results.study.metric_on(run.split, metric))
            if run in results.outcomes
            else None
        )
        listed.append(
            [
                *_names(results.study, row),
                row["status"],
                str(run.seed),
                score_text(score.value) if score else DASH,
                str(row["epochs"] or DASH),
                show(round(row["seconds"], 2), "duration"),
            ]
        )
    labels = [*_name_header(results.study), "Status"]
    shown = table([*labels, "Seed", metric, "Epochs", "Time"], listed, len(labels))
    devices = sorted(set(results.runs["device"]) - {""})
    return {"table": shown, "more": len(results.runs) - len(listed), "devices": devices}


def _name_header(study: Study) -> list[str]:
    return ["Split", "Model", "Condition"] if len(study.arms) > 1 else ["Model", "Condition"]


def _names(study: Study, row: Any) -> list[str]:
    return [row[name.lower()] for name in _name_header(study)]
