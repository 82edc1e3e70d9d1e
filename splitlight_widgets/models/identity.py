"""What makes two models of the user's the same, so that one may take the other's stored runs."""

import dis
import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl")


def content_hash(model: object) -> str:
    """Of its attributes, its code, and the globals that this code reads, in turn.

    Raises whatever ``pickle`` raises if some of that cannot be written down.
    """
    digest = hashlib.sha256()
    _ByContent(SimpleNamespace(write=digest.update), protocol=5).dump(model)
    return digest.hexdigest()[:32]


class _ByContent(pickle.Pickler):
    """Pickle names a class or a function. The user's own may be edited under the same name.

    ``persistent_id`` gives what is written in the place of a value. Nothing is ever unpickled.
    """

    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        self._met: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | ModuleType):
            return self._definition(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        if isinstance(value, set | frozenset):  # their order changes from process to process
            return sorted(value, key=repr)
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        return None

    def _definition(self, value: Any) -> list[Any]:
        name = getattr(value, "__qualname__", value.__name__)
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        if _is_installed(module) and "<locals>" not in name:
            package = sys.modules.get(module.partition(".")[0])
            return [f"{module} {name} {getattr(package, '__version__', '')}"]
        if value in self._met:
            return [self._met[value]]
        self._met[value] = len(self._met)
        if isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            read = {} if _is_installed(module) else _globals_read(value)
            return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, read]
        return [getattr(value, "__bases__", ()), _members(value)]


def _is_installed(module: str) -> bool:
    """Such code changes only with its version."""
    if module.partition(".")[0] in (*sys.stdlib_module_names, __name__.partition(".")[0]):
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or not file:
        return False
    return any(Path(file).is_relative_to(folder) for folder in _INSTALLED)


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """Without Python's own records, such as docstrings and a dataclass's fields."""
    return {
        name: value
        for name, value in vars(owner).items()
        if name not in _BOOKKEEPING and (not name.startswith("__") or inspect.isfunction(value))
    }


def _globals_read(function: FunctionType) -> dict[str, Any]:
    names = _global_names(function.__code__)
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def version_1_hash(model: Any) -> str | None:
    """The hash in runs of version 1, which is of a ``repr``; none if that could hide something."""
    kind = model if inspect.isclass(model) else type(model)
    found = [
        (name, getattr(value, "__func__", value))
        for base in kind.__mro__[:-1]
        for name, value in vars(base).items()
        if name in ("__init__", "__call__") or not name.startswith(("__", "_abc_"))
    ]
    members = [(name, list(_described(value))) for name, value in found]
    state = None if model is kind else getattr(model, "__dict__", model)
    read = [v for _, f in found if inspect.isfunction(f) for v in _globals_read(f).values()]
    reads_data = not all(callable(value) or inspect.ismodule(value) for value in read)
    if reads_data or not _has_exact_repr((members, state)):
        return None
    return hashlib.sha256(repr((members, state)).encode()).hexdigest()[:16]


def _described(value: object) -> Iterator[object]:
    if inspect.isfunction(value):
        yield value.__defaults__, value.__kwdefaults__
        yield [cell.cell_contents for cell in value.__closure__ or ()]
        value = value.__code__
    if isinstance(value, CodeType):
        yield value.co_code, value.co_names
        for constant in value.co_consts:
            yield from _described(constant)
    else:
        yield value


def _has_exact_repr(value: object) -> bool:
    if type(value) is dict:
        value = list(value.items())
    if isinstance(value, tuple | list | set | frozenset):
        return all(map(_has_exact_repr, value))
    return value is None or value is ... or isinstance(value, int | float | str | bytes | type)
