"""Types, shapes, rewrites and gradients for plain Python and NumPy."""

import gc
import importlib
from typing import TYPE_CHECKING, Any

from anfer import hooks

if TYPE_CHECKING:
    from anfer.checking import check
    from anfer.explorer.page import explore
    from anfer.ir.errors import AnferError, Diagnostic
    from anfer.ops.own import primitive
    from anfer.ops.trees import tree_map, typed
    from anfer.runtime.compiling import lower, optimize, parse_ir, specialize
    from anfer.runtime.differences import check_grads
    from anfer.runtime.gradients import custom_gradient, grad, hessian, jacobian, stop_gradient, value_and_grad, vjp
    from anfer.runtime.inference import const, infer, spec, typeof
    from anfer.runtime.jitting import jit
    from anfer.runtime.program import Program
    from anfer.runtime.results import Analysis

# Each name is imported when it is first used.
_HOMES = {
    "runtime.inference": ("const", "infer", "spec", "typeof"),
    "checking": ("check",),
    "runtime.compiling": ("lower", "optimize", "parse_ir", "specialize"),
    "runtime.differences": ("check_grads",),
    "explorer.page": ("explore",),
    "runtime.gradients": ("custom_gradient", "grad", "hessian", "jacobian", "stop_gradient", "value_and_grad", "vjp"),
    "ir.errors": ("AnferError", "Diagnostic"),
    "runtime.jitting": ("jit",),
    "ops.own": ("primitive",),
    "ops.trees": ("tree_map", "typed"),
    "runtime.program": ("Program",),
    "runtime.results": ("Analysis",),
}
_PARTS = ("analysis", "autodiff", "ir", "kit", "ops", "optimizer")

__all__ = [
    "Analysis",
    "AnferError",
    "Diagnostic",
    "Program",
    "check",
    "check_grads",
    "const",
    "custom_gradient",
    "explore",
    "grad",
    "hessian",
    "infer",
    "jacobian",
    "jit",
    "lower",
    "optimize",
    "parse_ir",
    "primitive",
    "spec",
    "specialize",
    "stop_gradient",
    "tree_map",
    "typed",
    "typeof",
    "value_and_grad",
    "vjp",
]


def __getattr__(name: str) -> Any:
    if name in _PARTS:
        return _load(name)
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(_load(home), name))
    raise AttributeError(f"module 'anfer' has no attribute {name!r}")


def _load(part: str) -> Any:
    """Importing makes many objects that stay, so collecting garbage meanwhile would only take time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return importlib.import_module(f"anfer.{part}")
    finally:
        if collecting:
            gc.enable()


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def _declare_ops(*functions: Any) -> None:
    from anfer.ops.python import library

    for function in functions:
        library.library_value(function)


def _bind_rules(function: Any) -> None:
    from anfer.libraries import bind_rules

    bind_rules(function)


def _array_library(package: str) -> None:
    from anfer.libraries import array_library

    array_library(package)


def _transformed(function: Any) -> Any:
    from anfer.runtime.gradients import transformed

    return transformed(function)


def _html(shown: Any) -> str:
    from anfer.explorer.notebook import html_of

    return html_of(shown)


def _reduced_product(domains: Any, args: Any) -> Any:
    from anfer.domains.product import reduced_product

    return reduced_product(domains, args)


hooks.declare_ops, hooks.bind_rules, hooks.transformed = _declare_ops, _bind_rules, _transformed
hooks.html, hooks.reduced_product, hooks.array_library = _html, _reduced_product, _array_library
