"""A network's settings live here, so that they can be read and checked without loading Keras."""

import math
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal

from ..errors import DataError, require_choice, require_whole

Loss = Literal["bce", "softmax", "sampled_softmax"]

# With ``batch=None``, an epoch has about this many steps, unless that takes a batch out of bounds.
_STEPS_PER_EPOCH = 160
_SMALLEST_BATCH, _LARGEST_BATCH = 8, 128
_STORED_ONLY_IF_SET = ("shared_negatives", "warmup_steps", "patience_steps", "average_weights")


@dataclass(frozen=True)
class Training:
    """These settings give a network's size and how it learns. A step is one batch's update.

    Attributes:
        units: The size of an item's vector and of the hidden state.
        blocks: The number of attention blocks.
        heads: The number of attention heads.
        length: How many of a history's latest events the network sees and learns from.
        dropout: The share of activations that training sets to zero.
        positions: Whether positions count back from the latest event or on from the first.
        loss: Binary cross-entropy against one negative, or a softmax over all or sampled items.
        shared_negatives: How many items a batch draws for the sampled softmax.
        learning_rate: Adam's step size.
        warmup_steps: The steps over which the learning rate rises linearly from zero.
        beta2: The decay of Adam's mean squared gradient.
        batch: The number of histories in a batch. None chooses it by the number of users.
        epochs: The most passes over the histories.
        patience: Training stops once validation has not improved for this many epochs, and also
            for ``patience_steps``. With None it runs for all epochs.
        patience_steps: See ``patience``. An epoch of a small log has too few steps to judge by.
        average_weights: Whether to predict with a running average of the weights.
    """

    units: int = 64
    blocks: int = 2
    heads: int = 1
    length: int = 50
    dropout: float = 0.2
    positions: Literal["from_end", "from_start"] = "from_end"
    loss: Loss = "sampled_softmax"
    shared_negatives: int = 256
    learning_rate: float = 0.003
    warmup_steps: int = 0
    beta2: float = 0.999
    batch: int | None = 128
    epochs: int = 50
    patience: int | None = 5
    patience_steps: int = 0
    average_weights: bool = False

    def __post_init__(self) -> None:
        for name in ("units", "blocks", "heads", "epochs", "shared_negatives"):
            require_whole(name, getattr(self, name), least=1)
        for name in ("warmup_steps", "patience_steps"):
            require_whole(name, getattr(self, name))
        require_whole("length", self.length, least=2)
        for name in ("batch", "patience"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least=1)
        require_choice("positions", self.positions, ("from_end", "from_start"))
        require_choice("loss", self.loss, ("bce", "softmax", "sampled_softmax"))
        require_choice("average_weights", self.average_weights, (True, False))
        if self.units % self.heads:
            raise DataError(f"units={self.units} must be a multiple of heads={self.heads}.")
        for name, limit in (("dropout", 1), ("beta2", 1), ("learning_rate", math.inf)):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < limit:
                raise DataError(f"{name}= must be at least 0 and under {limit}, not {value!r}.")

    def batch_for(self, users: int) -> int:
        """Return the number of histories in a batch, for a train with this many users."""
        if self.batch is not None:
            return self.batch
        return min(max(users // _STEPS_PER_EPOCH, _SMALLEST_BATCH), _LARGEST_BATCH)

    @property
    def stored(self) -> dict[str, Any]:
        """These are the settings that identify a stored run.

        Those that files of versions 1 and 2 lack are left out while they have the values that
        these runs were trained with, so that such runs are still found.
        """
        values = asdict(self)
        for name in _STORED_ONLY_IF_SET:
            if values[name] == getattr(Training, name):
                del values[name]
        return values


class DivergedError(ArithmeticError):
    """A loss or a score stopped being a number."""
