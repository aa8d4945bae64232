"""Finding the module and the name by which an object can be imported."""

import enum
import functools
import sys
import types
import warnings
from typing import Any

import numpy as np

_HOMES = ("builtins", "numpy", "numpy.random", "types", "random", "operator", "scipy.special")


def locate(real: Any, like: Any = None) -> tuple[str, str] | None:
    """The shortest public module that has it, and its dotted name there. `like` is the function that it replaced."""
    if isinstance(real, types.ModuleType):
        return real.__name__, ""
    if isinstance(real, enum.Enum) and real.name in type(real).__members__ and (owner := locate(type(real))):
        return owner[0], f"{owner[1]}.{real.name}"
    named = real if like is None else like
    if callable(named):
        name = getattr(named, "__qualname__", None) or getattr(named, "__name__", None)
        home = getattr(named, "__module__", None) or getattr(getattr(named, "__objclass__", None), "__module__", None)
        steps = home.split(".") if isinstance(home, str) else []
        homes = [".".join(steps[: count + 1]) for count in range(len(steps))]
        for module in [*homes, *_HOMES] if home not in ("_operator", "_functools") else [home[1:]]:
            if isinstance(name, str) and holds(module, name, real):
                return module, name
        if type(named) is types.BuiltinFunctionType and homes and holds(homes[-1], named.__name__, real):
            return homes[-1], named.__name__  # PyTorch's are defined in a hidden class
    maker = str(type(real).__module__)
    is_sentinel = maker.partition(".")[0] in sys.stdlib_module_names and getattr(real, "__dict__", None) == {}
    if callable(real) or maker.startswith("numpy.lib") or real is NotImplemented or is_sentinel:
        for module in filter(sys.modules.__contains__, [*_HOMES, *[maker] * is_sentinel]):
            for name, member in vars(sys.modules[module]).items():
                if member is real and not name.startswith("_"):
                    return module, name
    return None


def holds(module: str, dotted: str, real: Any) -> bool:
    """Whether a loaded module has the object under that name."""
    try:
        with warnings.catch_warnings(action="ignore"):  # a module may warn of a name that it does not have
            found = functools.reduce(getattr, dotted.split("."), sys.modules[module])
    except (KeyError, AttributeError):
        return False
    return found is real or (isinstance(found, types.BuiltinMethodType | np.ufunc) and found == real)
