"""How the two papers train and score their models."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from typing import Any

from ...errors import DataError, quoted, suggestion
from ...models.training import Training
from ...scoring.scores import Scoring, Target

_LONG_HISTORY = 50
_RATING_EPOCHS = 20


LISTABLE = ("k", "negatives", "sampling")  # scoring again takes no new fit
SETTING_NAMES = {field.name for kind in (Scoring, Training) for field in fields(kind)}


@dataclass(frozen=True)
class Preset:
    label: str
    training: Training
    seeds: int
    negatives: int | None = None
    drop_cold_items: bool = False
    for_long_histories: Training | None = None


_KANG = Training(
    units=50, dropout=0.5, loss="bce", learning_rate=0.001, beta2=0.98, epochs=200, patience=None
)
PRESETS = {
    "quick": Preset("Quick", Training(), seeds=5),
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
    """The settings once for each combination of those that are lists, by a label."""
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
    if name == "negatives":
        return f"{value} negatives" if value else "all items"
    return f"{value} sampling" if name == "sampling" else f"{name}={value}"


def settle(
    preset: Preset, changes: Mapping[str, Any], target: Target, mean_length: float, mask_seen: bool
) -> tuple[Scoring, Training]:
    """A preset fitted to a log, with the user's changes on top."""
    training = preset.training
    if preset.for_long_histories and mean_length > _LONG_HISTORY:
        training = preset.for_long_histories
    if target == "rating" and training.patience is None:
        training = replace(training, epochs=_RATING_EPOCHS)
    values = asdict(training) | asdict(Scoring(negatives=preset.negatives, mask_seen=mask_seen))
    for name, value in changes.items():
        if name not in values:
            raise DataError(f"{name!r} is not a setting.{suggestion(name, values)}")
        values[name] = value
    scoring = Scoring(**{field.name: values.pop(field.name) for field in fields(Scoring)})
    return scoring, Training(**values)
