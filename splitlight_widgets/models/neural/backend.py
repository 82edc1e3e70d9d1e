"""This module hides the few differences between TensorFlow and JAX that ``keras.ops`` does not."""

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
    """Wrap a function so that XLA compiles it, once for each set of shapes."""
    if NAME == "jax":
        return _library.jit(function)
    # TensorFlow has no XLA for Apple's GPUs.
    is_metal = sys.platform == "darwin" and bool(_library.config.get_visible_devices("GPU"))
    return _library.function(function, jit_compile=not is_metal, autograph=False)


def value_and_gradient(function: Callable[[Any], Any], at: Any) -> Any:
    """Return a function's value at a nest of tensors, and its gradient as a nest like it."""
    if NAME == "jax":
        return _library.value_and_grad(function)(at)
    with _library.GradientTape() as tape:
        tape.watch(at)
        value = function(at)
    gradient = tape.gradient(value, at, unconnected_gradients="zero")
    return value, keras.tree.map_structure(_library.convert_to_tensor, gradient)


def scan(step: Callable[[Any, Any], Any], state: Any, inputs: Any) -> Any:
    """Apply ``state = step(state, input)`` along the first axis, and return every state.

    ``keras.ops.scan`` will not do, because XLA cannot differentiate it on TensorFlow.
    """
    if NAME == "jax":
        return _library.lax.scan(lambda before, x: (step(before, x),) * 2, state, inputs)[1]
    return _library.scan(step, inputs, state)


def device() -> str:
    """Name the backend, its version and the kind of device, to be stored with a run."""
    kind = keras.distribution.list_devices()[0].split(":")[0].upper()
    return f"{NAME} {_library.__version__}, {kind}"
