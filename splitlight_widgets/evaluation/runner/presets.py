"""The presets say how networks are trained and scored, by default and in the two papers."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from numbers import Integral
from typing import Any

from ...errors import DataError, quoted, require_whole, suggestion
from ...models.baselines import BASELINES, baseline_settings
from ...models.training import Training
from ...splits.assignment import Assignment
from ..scoring.masking import Masking
from ..scoring.settings import Scoring, Target

_LONG_HISTORY = 50
_RATING_EPOCHS = 20
_MOST_SEEDS = 100


# These settings may be lists, because scoring again takes no new fit.
LISTABLE = ("k", "negatives", "sampling")
SETTING_NAMES = {field.name for kind in (Scoring, Training) for field in fields(kind)}


@dataclass(frozen=True)
class Preset:
    """A preset is a named set of settings for training and scoring.

    ``for_long_histories`` replaces ``training`` where histories average over 50 events, and
    ``for_cloze`` replaces either for BERT4Rec.
    """

    label: str
    training: Training
    seeds: int
    negatives: int | None = None
    drop_cold_items: bool = False
    for_long_histories: Training | None = None
    for_cloze: Training | None = None


# These settings were chosen by validation NDCG@10 on Beauty and, for long histories, on ML-1M.
_QUICK = Training(
    units=128,
    dropout=0.5,
    shared_negatives=512,
    learning_rate=0.002,
    warmup_steps=100,
    batch=None,
    patience=3,
    patience_steps=500,
    average_weights=True,
)
# BERT4Rec learns from a fifth of the events in an epoch, so it needs more time and less dropout.
_QUICK_CLOZE = replace(
    _QUICK, units=64, length=100, dropout=0.2, epochs=200, patience=10, patience_steps=2000
)
_KANG = Training(
    units=50, dropout=0.5, loss="bce", learning_rate=0.001, beta2=0.98, epochs=200, patience=None
)
PRESETS = {
    "quick": Preset(
        "Quick",
        _QUICK,
        seeds=5,
        for_long_histories=replace(_QUICK, length=100, dropout=0.2),
        for_cloze=_QUICK_CLOZE,
    ),
    "small": Preset("Small", Training(), seeds=5),
    "pseudo_sequence": Preset(
        "Pseudo-Sequence",
        _KANG,
        seeds=10,
        negatives=100,
        for_long_histories=replace(_KANG, length=200, dropout=0.2),
    ),
    "splitlight": Preset(
        "SplitLight",
        Training(
            units=128,
            blocks=3,
            heads=2,
            length=128,
            dropout=0.3,
            positions="from_start",
            loss="softmax",
            learning_rate=0.001,
            epochs=500,
            patience=10,
        ),
        seeds=5,
        drop_cold_items=True,
    ),
}


def scorings(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Expand the settings that are lists into every combination, and return these by label."""
    listed = {
        name: settings[name] for name in LISTABLE if isinstance(settings.get(name), list | tuple)
    }
    found: dict[str, dict[str, Any]] = {}
    for values in product(*listed.values()):
        chosen = dict(zip(listed, values, strict=True))
        plain = {**settings, **chosen}
        labels = (
            choice_text(name, value)
            for name, value in chosen.items()
            if len(listed[name]) > 1 and (name != "sampling" or plain.get("negatives", True))
        )
        found.setdefault(", ".join(labels), plain)
    if not found:
        raise DataError(f"One of {quoted(listed)} is an empty list. Give it at least one value.")
    return found


def choice_text(name: str, value: Any) -> str:
    """Write one scoring choice for a label, such as "100 negatives"."""
    if name == "negatives":
        return f"{value} negatives" if value else "all items"
    return f"{value} sampling" if name == "sampling" else f"{name}={value}"


def settle_for(
    split: Assignment,
    preset: Preset,
    changes: Mapping[str, Any],
    masking: Masking,
    cloze: bool = False,
    target: Target = "item",
) -> tuple[Scoring, Training]:
    """Fit a preset to a split's log, with the user's changes on top."""
    training = preset.training
    if preset.for_long_histories and len(split.source) > _LONG_HISTORY * split.source._user_count:
        training = preset.for_long_histories
    if preset.for_cloze and cloze:
        training = preset.for_cloze
    if target == "rating" and training.patience is None:
        training = replace(training, epochs=_RATING_EPOCHS)
    values = asdict(training) | asdict(
        Scoring(negatives=preset.negatives, mask_seen=masking.advised)
    )
    of_baselines = baseline_settings(changes)
    for name, value in changes.items():
        if name in of_baselines:
            continue
        if name not in values:
            raise DataError(f"{name!r} is not a setting.{suggestion(name, [*values, *BASELINES])}")
        values[name] = value
    scoring = Scoring(**{field.name: values.pop(field.name) for field in fields(Scoring)})
    return scoring, Training(**values)


def seed_list(seeds: Any) -> list[int]:
    """Check a list of seeds, or a count that stands for the seeds from 0."""
    if isinstance(seeds, Integral | str) or not isinstance(seeds, Iterable):
        require_whole("seeds", seeds, least=1)
        seeds = range(min(int(seeds), _MOST_SEEDS + 1))
    listed = list(seeds)
    for seed in listed:
        require_whole("seeds", seed)
    if not 0 < len(set(listed)) == len(listed) <= _MOST_SEEDS:
        raise DataError(f"seeds= takes a count or a list of distinct seeds: 1 to {_MOST_SEEDS}.")
    return [int(seed) for seed in listed]
