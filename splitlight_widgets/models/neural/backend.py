"""The few things that ``keras.ops`` leaves to the backend."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import keras

from ...errors import DataError

NAME: str = keras.backend.backend()
if NAME not in ("tensorflow", "jax"):
    raise DataError(f"Keras is set to {NAME!r}. Set KERAS_BACKEND to 'tensorflow' or 'jax'.")
_library = import_module(NAME)


def compiled(function: Callable[..., Any]) -> Any:
    """The function under XLA, compiled once for each set of shapes."""
    if NAME == "jax":
        return _library.jit(function)
    # TensorFlow has no XLA for Apple's GPUs.
    is_metal = sys.platform == "darwin" and bool(_library.config.get_visible_devices("GPU"))
    return _library.function(function, jit_compile=not is_metal, autograph=False)


def value_and_gradient(function: Callable[[Any], Any], at: Any) -> Any:
    if NAME == "jax":
        return _library.value_and_grad(function)(at)
    with _library.GradientTape() as tape:
        tape.watch(at)
        value = function(at)
    gradient = tape.gradient(value, at, unconnected_gradients="zero")
    return value, keras.tree.map_structure(_library.convert_to_tensor, gradient)


def scan(step: Callable[[Any, Any], Any], state: Any, inputs: Any) -> Any:
    """The state after each input. XLA cannot differentiate ``keras.ops.scan`` on TensorFlow."""
    if NAME == "jax":
        return _library.lax.scan(lambda before, x: (step(before, x),) * 2, state, inputs)[1]
    return _library.scan(step, inputs, state)


def device() -> str:
    kind = keras.distribution.list_devices()[0].split(":")[0].upper()
    return f"{NAME} {_library.__version__}, {kind}"
