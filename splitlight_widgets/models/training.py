"""The settings of a network."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from ..errors import DataError, require_choice, require_whole

Loss = Literal["bce", "softmax", "sampled_softmax"]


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
