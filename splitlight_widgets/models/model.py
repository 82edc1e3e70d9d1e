"""Which models an experiment has: the built-in ones by name, and the user's own."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NamedTuple
from uuid import uuid4

from ..errors import DataError, require_choice
from .baselines import BASELINES
from .counting import COUNTING
from .identity import content_hash, version_1_hash


class NetworkKind(NamedTuple):
    """What is known of a network without loading Keras. A ``cloze`` one fills in hidden items."""

    label: str
    cloze: bool = False


NEURAL = {
    "sasrec": NetworkKind("SASRec"),
    "gru": NetworkKind("the GRU"),
    "bert4rec": NetworkKind("BERT4Rec", cloze=True),
}
BUILT_IN = (*COUNTING, *NEURAL)
RATING_MODELS = [name for name, kind in NEURAL.items() if not kind.cloze]
INSTALL_HINT = (
    "The neural models need Keras and TensorFlow. Install them with: "
    'pip install "splitlight_widgets[experiment]"'
)


def installed_backend() -> str | None:
    found = (name for name in ("tensorflow", "jax") if find_spec(name))
    return next(found, None) if find_spec("keras") else None


@dataclass(frozen=True, eq=False)
class Model:
    """``identity`` tells its stored runs from those of others. ``own`` is the user's class or
    object; if its runs cannot be found again in a folder, ``unknown`` says why.
    """

    name: str
    identity: str
    own: Any = None
    version_1_identity: str | None = None
    unknown: str = ""

    @classmethod
    def of_user(cls, name: str, own: Any) -> "Model":
        try:
            own = copy.deepcopy(own)  # so that it stays the model that its identity describes
        except Exception as error:
            raise DataError(
                f"{name} is copied for each run, which fails: {error}. Pass its class, and make "
                "such attributes in fit()."
            ) from error
        try:
            identity, former = content_hash(own), version_1_hash(own)
        except Exception as error:  # pickling runs the user's code, so it may raise anything
            return cls(name, f"{name} {uuid4().hex}", own, unknown=str(error))
        return cls(name, f"{name} {identity}", own, former and f"{name} {former}")

    @property
    def neural(self) -> bool:
        return self.own is None and self.name in NEURAL

    @property
    def counts(self) -> bool:
        return self.own is None and self.name in BASELINES

    @property
    def order_free(self) -> bool:
        return self.counts and BASELINES[self.name].order_free

    @property
    def rates(self) -> bool:
        return self.neural and self.name in RATING_MODELS

    def fresh(self, memory: dict[str, Any] | None = None) -> Any:
        if self.counts:
            return BASELINES[self.name]({} if memory is None else memory)
        return self.own() if inspect.isclass(self.own) else copy.deepcopy(self.own)


def named_models(given: Any, known: Mapping[str, Model]) -> dict[str, Model]:
    """From a name, a model, or a list or mapping of these."""
    if isinstance(given, Mapping):
        pairs = [(str(name), model) for name, model in given.items()]
    else:
        listed = given if isinstance(given, list | tuple) else [given]
        pairs = [(_name(model), model) for model in listed]
    models: dict[str, Model] = {}
    for name, model in pairs:
        if name in models:
            raise DataError(f"Two models are called {name!r}. Name them with {{'name': model}}.")
        if isinstance(model, str):
            require_choice("model", model, known)
            models[name] = known[model]
        elif all(callable(getattr(model, method, None)) for method in ("fit", "score")):
            models[name] = Model.of_user(name, model)
        else:
            raise DataError(
                f"{name} is not a model. Give a name such as 'markov', or a class with "
                "fit(train, seed, validate) and score(histories)."
            )
    if not models:
        raise DataError("There is no model. Choose at least one, such as 'markov'.")
    return models


def _name(model: Any) -> str:
    if isinstance(model, str):
        return model
    return str((model if inspect.isclass(model) else type(model)).__name__)
