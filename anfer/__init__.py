"""Types, shapes, rewrites and gradients for plain Python and NumPy."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anfer.api import const, infer, spec, typeof
    from anfer.checking import check
    from anfer.compiling import optimize, parse_ir, specialize
    from anfer.ir.errors import AnferError, Diagnostic
    from anfer.jitting import jit
    from anfer.program import Program
    from anfer.results import Analysis

# Each name is imported when it is first used.
_HOMES = {
    "api": ("const", "infer", "spec", "typeof"),
    "checking": ("check",),
    "compiling": ("optimize", "parse_ir", "specialize"),
    "ir.errors": ("AnferError", "Diagnostic"),
    "jitting": ("jit",),
    "program": ("Program",),
    "results": ("Analysis",),
}
_PARTS = ("analysis", "autodiff", "ir", "ops", "optimizer")

__all__ = [
    "Analysis",
    "AnferError",
    "Diagnostic",
    "Program",
    "check",
    "const",
    "infer",
    "jit",
    "optimize",
    "parse_ir",
    "spec",
    "specialize",
    "typeof",
]


def __getattr__(name: str) -> Any:
    if name in _PARTS:
        return importlib.import_module(f"anfer.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(importlib.import_module(f"anfer.{home}"), name))
    raise AttributeError(f"module 'anfer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
