"""The descriptions that come with anfer: a module or a folder for each library, loaded when code first uses it.

A folder's `PARTS` maps dotted names of the library to the files that describe them, or that describe what they hold.
Several files are separated by spaces.
"""

import functools
import importlib
import os
import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

from anfer.ir.primitive import Primitive, primitive_for, stands_for

# Where a folder has not the name of the package.
_FOLDERS = {"PIL": "pillow", "mpl_toolkits": "matplotlib", "pylab": "matplotlib", "posixpath": "os", "ntpath": "os"}
_FOLDERS["torchvision"] = "torch"
# `infer` follows these into a running program: their arrays and objects are of no use without their descriptions.
FOLLOWED_LIVE = frozenset({"torch", "torchvision", "einops"})
OWN_GRADIENTS = {"torch": "for tensors use PyTorch's own gradients: backward(), or torch.func.grad"}
_PRESENT = frozenset(name.removesuffix(".py") for name in os.listdir(os.path.dirname(__file__)) if name[0] != "_")


@functools.cache
def members_around(path: str) -> Mapping[str, Any]:
    """By dotted name, the members in the files that concern the name. None holds the place of each other part."""
    if (home := _home(path.partition(".")[0])) is None:
        return {}
    parts = getattr(home, "PARTS", {})
    files = [file for name, listed in parts.items() if f"{path}.".startswith(f"{name}.") for file in listed.split()]
    found: dict[str, Any] = {f"{name}.": None for name in parts}
    for module in [importlib.import_module(f"{home.__name__}.{file}") for file in files] if parts else [home]:
        found |= _members_of(module)
    return found


def array_library(package: str) -> None:
    """Load its description, which declares its dialect."""
    if package in FOLLOWED_LIVE:
        members_around(package)


def _home(package: str) -> ModuleType | None:
    folder = _FOLDERS.get(package, package)
    return importlib.import_module(f"{__name__}.{folder}") if folder in _PRESENT else None


@functools.cache
def _members_of(module: ModuleType) -> dict[str, Any]:
    from anfer.ops.libraries import members_in

    return members_in(vars(module))


def bind_rules(function: Any) -> None:
    """If a function of the running program is one that a rule describes, let that rule stand for it."""
    # A patch may have copied `__module__` from the function that it wraps.
    home = (
        function.__globals__.get("__name__") if type(function) is FunctionType else getattr(function, "__module__", "")
    )
    is_ufunc = type(function).__name__ == "ufunc"  # which need not tell its module
    for library in sorted(_PRESENT & sys.modules.keys() - sys.stdlib_module_names - FOLLOWED_LIVE - {"numpy"}):
        if is_ufunc or str(home).partition(".")[0] == library:
            name = getattr(function, "__name__", None)
            for module in getattr(_home(library), "PARTS", [library]):
                if getattr(sys.modules.get(module), "__dict__", {}).get(name) is function:
                    rule = members_around(module).get(f"{module}.{name}")
                    if isinstance(rule, Primitive) and not primitive_for(function):
                        rule.run = function  # programs keep calling it if its name is patched later
                        stands_for(rule, function)
