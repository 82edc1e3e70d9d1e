"""How models are trained and scored, and the presets of the two papers."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from typing import Any, Literal

from ..errors import DataError, require_choice, require_whole, suggestion

Target = Literal["item", "rating"]
Loss = Literal["bce", "softmax", "sampled_softmax"]

_LONG_HISTORY = 50
_RATING_EPOCHS = 20


@dataclass(frozen=True)
class Scoring:
    """What every model is judged by."""

    k: int = 10
    negatives: int | None = None
    mask_seen: bool = False

    def __post_init__(self) -> None:
        require_whole("k", self.k, least=1)
        if self.negatives is not None:
            require_whole("negatives", self.negatives, least=1)
            if self.k > self.negatives:
                raise DataError(
                    f"A target among {self.negatives} sampled items is always in the top "
                    f"{self.k}. Lower k= to {self.negatives} or less, or raise negatives=."
                )
        require_choice("mask_seen", self.mask_seen, (True, False))


@dataclass(frozen=True)
class Training:
    """The size of a neural model and how it learns."""

    units: int = 64
    blocks: int = 2
    heads: int = 1
    length: int = 50
    dropout: float = 0.2
    positions: Literal["from_end", "from_start"] = "from_end"
    loss: Loss = "sampled_softmax"
    learning_rate: float = 0.003
    beta2: float = 0.999
    batch: int = 128
    epochs: int = 50
    patience: int | None = 5

    def __post_init__(self) -> None:
        for name in ("units", "blocks", "heads", "batch", "epochs"):
            require_whole(name, getattr(self, name), least=1)
        require_whole("length", self.length, least=2)
        if self.patience is not None:
            require_whole("patience", self.patience, least=1)
        require_choice("positions", self.positions, ("from_end", "from_start"))
        require_choice("loss", self.loss, ("bce", "softmax", "sampled_softmax"))
        if self.units % self.heads:
            raise DataError(f"units={self.units} must be a multiple of heads={self.heads}.")
        for name, limit in (("dropout", 1), ("beta2", 1), ("learning_rate", math.inf)):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < limit:
                raise DataError(f"{name}= must be at least 0 and under {limit}, not {value!r}.")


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
