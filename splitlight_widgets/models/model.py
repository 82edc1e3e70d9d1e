"""This module turns the names and classes that a user gives into models that can be run."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Real
from typing import Any, NamedTuple
from uuid import uuid4

from ..errors import DataError, require_choice
from ..log.interactions import Interactions
from .baseline import Settings
from .baselines import BASELINES


class NetworkKind(NamedTuple):
    """This describes a network without loading Keras. A ``cloze`` one fills in hidden items."""

    label: str
    cloze: bool = False


NEURAL = {
    "sasrec": NetworkKind("SASRec"),
    "gru": NetworkKind("the GRU"),
    "bert4rec": NetworkKind("BERT4Rec", cloze=True),
}
RATING_MODELS = [name for name, kind in NEURAL.items() if not kind.cloze]
INSTALL_HINT = (
    "The neural models need Keras and TensorFlow. Install them with: "
    'pip install "splitlight_widgets[experiment]"'
)


def installed_backend() -> str | None:
    """Name the backend that Keras can use, or return None if networks cannot be trained."""
    found = (name for name in ("tensorflow", "jax") if find_spec(name))
    return next(found, None) if find_spec("keras") else None


@dataclass(frozen=True, eq=False)
class Model:
    """A model that can be run is either built in or the user's ``own`` class or object.

    Stored runs are found by ``identity``, which for a built-in model is its name.
    """

    name: str
    identity: str
    own: Any = None

    @classmethod
    def of_user(cls, name: str, own: Any) -> "Model":
        """Wrap the user's model, whose identity is its name and its ``version`` attribute.

        Nothing can see all that their code depends on, so only they can say that two models are
        the same. A model without a version gets a random one, which matches no stored run.
        """
        try:
            own = copy.deepcopy(own)  # Later changes to the user's object must not reach the runs.
        except Exception as error:
            raise DataError(
                f"{name} is copied for each run, which fails: {error}. Pass its class, and make "
                "such attributes in fit()."
            ) from error
        version = _version(own)
        return cls(name, f"{name} {uuid4().hex if version is None else version}", own)

    @property
    def lacks_version(self) -> bool:
        """This is true for a user's model whose stored runs no later experiment will find."""
        return self.own is not None and _version(self.own) is None

    @property
    def neural(self) -> bool:
        return self.own is None and self.name in NEURAL

    @property
    def cloze(self) -> bool:
        """This is true for a network that learns by filling in hidden items."""
        return self.neural and NEURAL[self.name].cloze

    @property
    def is_baseline(self) -> bool:
        """This is true for a built-in baseline."""
        return self.own is None and self.name in BASELINES

    @property
    def order_free(self) -> bool:
        return self.is_baseline and BASELINES[self.name].order_free

    @property
    def rates(self) -> bool:
        """This is true if the model can predict ratings."""
        return self.neural and self.name in RATING_MODELS

    def require_data(self, log: Interactions) -> None:
        """Raise an error if this is a baseline that cannot be fitted on the log."""
        if not self.is_baseline:
            return
        if BASELINES[self.name].needs_clock:
            log._require_clock(self.name)
        if why := BASELINES[self.name].why_impossible(int((log._item_counts > 0).sum())):
            raise DataError(
                f"{self.name} cannot be fitted: {why}. Choose another, such as itemknn."
            )

    def fresh(self, settings: Settings) -> Any:
        """Make an unfitted baseline or user's model. Networks are made in their workers."""
        if self.is_baseline:
            return BASELINES[self.name](settings)
        return self.own() if inspect.isclass(self.own) else copy.deepcopy(self.own)


BUILT_IN = {name: Model(name, identity=name) for name in (*BASELINES, *NEURAL)}


def named_models(given: Any, known: Mapping[str, Model] = BUILT_IN) -> dict[str, Model]:
    """Return the models by name, given a name, a model, or a list or mapping of these."""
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


def _version(own: Any) -> str | None:
    """Return a model's ``version`` as text, or None unless it is text or a number."""
    version = getattr(own, "version", None)
    return str(version) if isinstance(version, str | Real) else None


def _name(model: Any) -> str:
    if isinstance(model, str):
        return model
    return str((model if inspect.isclass(model) else type(model)).__name__)
