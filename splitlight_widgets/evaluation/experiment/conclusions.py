"""These functions put an experiment's results into a conclusion."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...units import counted, listed
from ..number_text import p_phrase, score_text, signed
from ..runner.outcomes import ORIGINAL
from ..scoring.masking import masked_or_not
from .conditions import CONDITIONS, SHUFFLES, TESTS_OF_ORDER
from .model_ranks import robustness
from .study import Study
from .summary import LEAST_SEEDS, NO_RANKS, FinishedRuns

_ENOUGH_SEEDS = 5


def conclude(results: FinishedRuns, metric: str) -> str:
    """Say what the runs show, and which networks are too poorly trained to show anything."""
    sentences = [_finding(results, metric), *_caveats(results), *results.study.skipped]
    trained = results.study.trained
    if len(results.study.seeds) == 1 and trained and len(results.study.models) > 1:
        sentences.append(
            f"Seeds were not varied, so the tests leave out the luck of training {listed(trained)}."
        )
    if results.lacks_ranks:
        sentences.append(NO_RANKS)
    return " ".join(sentence for sentence in sentences if sentence)


def _caveats(results: FinishedRuns) -> Iterator[str]:
    for model in results.study.models:
        outcomes = [outcome for run, outcome in results.outcomes.items() if run.model == model]
        caveats = [outcome.caveat for outcome in outcomes if outcome.caveat]
        if caveats:
            runs = counted(len(outcomes), "run")
            yield f"No verdict can rest on {model} in {len(caveats)} of {runs}. {caveats[0]}"


def _finding(results: FinishedRuns, metric: str) -> str:
    """Describe the largest significant change, or the largest of all if none is significant.

    Among the significant changes, the tests of order come first.
    """
    table, study = results.of_metric(metric), results.study
    compared = table[table["change"].notna()]
    if compared.empty:
        return _nothing_compared(results, metric) + _unfinished(results) + "."
    compared = compared[results.supports_verdict(compared)]
    if compared.empty:
        return ""
    clear = compared[compared["clear"]]
    pools = clear[clear["condition"].isin(TESTS_OF_ORDER)], clear, compared
    pool = next(pool for pool in pools if not pool.empty)
    row = pool.iloc[int(pool["change"].abs().argmax())]
    sentence = _sentence(row, metric, study)
    if LEAST_SEEDS <= row["pairs"] < _ENOUGH_SEEDS:
        sentence += ", though so few seeds give only a rough answer"
    if all(model.order_free for model in study.models.values()):
        sentence += "; add 'markov' or 'sasrec', since no chosen model reads order"
    return sentence + _unfinished(results) + "."


def _sentence(row: Any, metric: str, study: Study) -> str:
    whose = f"{metric} of {row['model']}"
    if len(study.arms) > 1:
        whose += f" on {row['split']}"
    action, seeds = CONDITIONS[row["condition"]].action, counted(row["pairs"], "seed")
    setting = seeds
    if not study.predicts_ratings:
        setting = f"seen items {masked_or_not(study.arms[row['split']].scoring.mask_seen)}, {seeds}"
    direction = "lowers" if row["change"] < 0 else "raises"
    moves = f"{action} {direction} {whose} by {_size(row['change'])}"
    if not row["change"]:
        return f"{action} leaves {whose} unchanged ({setting})"
    if math.isnan(row["p"]):
        return f"{moves} ({setting}), which is not tested"
    if row["pairs"] < LEAST_SEEDS:
        return (
            f"{moves} ({setting}), but a verdict needs more than {seeds}: run {_ENOUGH_SEEDS} "
            "or more"
        )
    if row["clear"]:
        ends = " to ".join(map(_size, sorted(row[["ci_low", "ci_high"]], key=abs)))
        return f"{moves} (95% CI {ends}, {setting}), {_moral(row, metric)}"
    allowed = ""
    if study.comparisons > 1:
        allowed = f" once the {study.comparisons} comparisons are allowed for"
    return (
        f"No change stands out from chance{allowed}: the largest is {signed(row['change'])} in "
        f"{whose} from {action[0].lower()}{action[1:]} (95% CI {signed(row['ci_low'])} to "
        f"{signed(row['ci_high'])}{' taken alone' if allowed else ''}, {setting})"
    )


def _size(change: float) -> str:
    return signed(change).lstrip("+−")


def _moral(row: Any, metric: str) -> str:
    """Say in a closing clause what a significant change means."""
    condition = row["condition"]
    if condition not in SHUFFLES:
        return "so this choice of curation matters"
    if condition not in TESTS_OF_ORDER:
        return "but this can also happen in data without order: only 'history' and 'ties' test that"
    if condition == "ties":
        return "so the score depends on the order of tied events"
    if metric.startswith("Coverage"):
        return "so order changes what is recommended"
    if (row["change"] > 0) == (metric == "RMSE"):
        return "so order matters in this data"
    return "so the given order does not help this model"


def _nothing_compared(results: FinishedRuns, metric: str) -> str:
    """Say what there is to say when no condition has a change from the original."""
    table = results.of_metric(metric)
    if table.empty:
        return "There are no results yet"
    if metric.startswith("Jaccard"):
        row = table.iloc[int(table["mean"].argmin())]
        return (
            f"With shuffled test inputs, {metric} between the old and new lists of {row['model']} "
            f"is {row['mean']:.2f} ({counted(row['seeds'], 'seed')}), where 1 means the same items"
        )
    if all(run.condition == ORIGINAL for run in results.study.runs):
        if results.study.has_protocols and len((found := robustness(results, metric)).table):
            return found.conclusion
        best = _best(table, metric) + _lead(results, metric)
        return f"{best}; choose a shuffle to see whether order matters"
    if (table.loc[table["condition"] == ORIGINAL, "mean"] == 0).any():
        return f"{metric} is zero on the original, so no relative change can be given"
    return "No condition has been compared with the original yet"


def _best(table: pd.DataFrame, metric: str) -> str:
    means = table.groupby("split", sort=False)["mean"]
    best = table.loc[means.idxmin() if metric == "RMSE" else means.idxmax()]
    scores = (
        f"{score_text(row['mean'])} by {row['model']}"
        + (f" on {row['split']}" if len(best) > 1 else "")
        for _, row in best.iterrows()
    )
    return f"The best {metric} is {', '.join(scores)}"


def _lead(results: FinishedRuns, metric: str) -> str:
    """Say how the best model on a single split stands against the second."""
    if len(results.study.models) < 2 or len(results.study.arms) > 1:
        return ""
    found = robustness(results, metric)
    if found.table.empty or {found.model, found.other} & {m for _, m, _ in results.caveats}:
        return ""
    row = found.table.iloc[0]
    if math.isnan(row["p"]):
        return f", which is not tested against {found.other}"
    how = "significantly ahead of" if row["clear"] else "not significantly ahead of"
    return f", {how} {found.other} ({p_phrase(row['p_adjusted'])})"


def _unfinished(results: FinishedRuns) -> str:
    """Count in brackets the runs that failed, diverged or are still to come, if there are any."""
    lost = sum(outcome.status != "done" for outcome in results.outcomes.values())
    waiting = len(results.study.runs) - len(results.outcomes)
    parts = [f"{counted(lost, 'run')} failed or diverged"] if lost else []
    if waiting and results.outcomes:
        parts.append(f"{counted(waiting, 'run')} still to come")
    return f" ({', '.join(parts)})" if parts else ""
