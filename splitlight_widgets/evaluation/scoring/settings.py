"""These settings say how a model is scored."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from ...errors import DataError, require_choice, require_whole

Target = Literal["item", "rating"]

USER_GROUPS = 32


@dataclass(frozen=True)
class Scoring:
    """Every model is judged by this cutoff, sampling of negatives and masking of seen items."""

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
        """These are the settings that identify a stored run.

        ``sampling`` is included only where it is set, so that runs stored without it are found.
        """
        values = asdict(self)
        if self.sampling == "uniform" or self.negatives is None:
            del values["sampling"]
        return values
