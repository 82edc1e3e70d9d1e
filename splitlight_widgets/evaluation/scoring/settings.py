"""How a model is judged, and what that gives."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from ...errors import DataError, require_choice, require_whole

Target = Literal["item", "rating"]

USER_GROUPS = 32
NO_ITEM = -1  # an empty place in a list


@dataclass(frozen=True)
class Scoring:
    """What every model is judged by."""

    k: int = 10
    negatives: int | None = None
    mask_seen: bool = False
    sampling: Literal["uniform", "popularity"] = "uniform"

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
        require_choice("sampling", self.sampling, ("uniform", "popularity"))

    @property
    def stored(self) -> dict[str, Any]:
        """``sampling`` only where it is set, so that runs stored without it are found."""
        values = asdict(self)
        if self.sampling == "uniform" or self.negatives is None:
            del values["sampling"]
        return values
