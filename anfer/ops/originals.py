"""Copies of libraries' modules as they were before any monkey patch.

An op must stand for the library's own function, and its rules must compute with the library's own functions, whatever
the program has put in their place, before or after it imported anfer.
"""

import fnmatch
import functools
import importlib
import importlib.util
import sys
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

__all__ = ["is_patch", "math", "np"]

# The inner modules from which NumPy's public ones take their names.
_HOMES = {
    "numpy": ("numpy.lib._*", "numpy._core"),  # the later one wins, as for `sqrt`
    "numpy.fft": ("numpy.fft._*",),
    "numpy.linalg": ("numpy.linalg._linalg",),
    "numpy.random": ("numpy.random.mtrand",),
}


@functools.cache
def _original(name: str) -> Any:
    module, copy = importlib.import_module(name), ModuleType(name)
    members = {key: value for key, value in vars(module).items() if f"{name}.{key}" not in _HOMES}
    vars(copy).update(members | dict(_of_numpy(module) if name in _HOMES else _of_extension(module)))

    def load(key: str) -> Any:
        return _original(f"{name}.{key}") if f"{name}.{key}" in _HOMES else getattr(module, key)

    copy.__getattr__ = load  # type: ignore[method-assign]
    return copy


def is_patch(real: Any) -> bool:
    """Whether what a module of the standard library holds was put there by somebody else."""
    code = getattr(real, "__func__", real)
    home = code.__globals__.get("__name__", "") if type(code) is FunctionType else type(code).__module__
    return (
        home == "unittest.mock"
        or type(real) is functools.partial
        or home.partition(".")[0] not in sys.stdlib_module_names
    )


def _of_numpy(module: ModuleType) -> Iterable[tuple[str, Any]]:
    for pattern in _HOMES[module.__name__]:
        for home in map(sys.modules.__getitem__, fnmatch.filter(list(sys.modules), pattern)):
            yield from ((key, getattr(home, key)) for key in getattr(home, "__all__", ()) if key in vars(module))


def _of_extension(module: ModuleType) -> Iterable[tuple[str, Any]]:
    """A module that is written in C can be made again. Functions that are not patched keep their identity."""
    assert module.__spec__ is not None and module.__spec__.loader is not None
    fresh = importlib.util.module_from_spec(module.__spec__)
    module.__spec__.loader.exec_module(fresh)
    for key, value in vars(fresh).items():
        present = vars(module).get(key)
        if not (type(present) is BuiltinFunctionType and present.__self__ is module and present.__name__ == key):
            yield key, value


if TYPE_CHECKING:
    import math

    import numpy as np
else:
    math, np = _original("math"), _original("numpy")
