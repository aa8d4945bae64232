"""Arithmetic that raises.

By default an overflow or a division by zero in an array only prints a warning, so such an operation may be dropped,
merged or moved. With a floating-point trap, or with warnings turned into errors, it may raise like any other.
"""

import contextvars
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from anfer.analysis.effects import argument_types
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import ANY, Array, Const, Opaque, Value, inside
from anfer.ir import core
from anfer.ir.graph import Apply, Graph

HARMLESS_MODES = frozenset({"ignore", "warn", "print"})  # of `np.seterr`


def _variable_of_seterr() -> contextvars.ContextVar[Any]:
    np.seterr()
    return next(iter(contextvars.copy_context()))


# NumPy keeps its settings in a context variable, which is ten times as quick to read as `np.geterr`.
_SETTINGS = contextvars.Context().run(_variable_of_seterr)
_harmless: tuple[object, ...] = ()  # the settings and the filters that were last found to be so


def traps_are_set() -> bool:
    """In the running thread. Every call of an optimized program asks this."""
    global _harmless
    now = _SETTINGS.get(None), warnings.showwarning, warnings.filters
    if now == _harmless:
        return False
    if not HARMLESS_MODES.issuperset(np.geterr().values()) or any(each[0] == "error" for each in warnings.filters):
        return True
    if getattr(warnings.showwarning, "__module__", None) != "warnings":  # a hook may raise, or count the warnings
        return True
    _harmless = *now[:2], list(now[2])
    return False


def has_traps(functions: Iterable[Graph]) -> bool:
    """Whether arithmetic may raise in these typed functions, if they run as the present code does."""
    suspects = [node for each in functions for node in each.walk() if node.type is ANY or node.primitive.sets_traps]
    return traps_are_set() or any(map(sets_traps, suspects))


def may_trap(node: Apply) -> bool:
    """Whether the application computes with the elements of arrays."""
    if node.regions or node.primitive.inert or node.primitive is core.call or node.primitive in core.EXITS:
        return False
    reads = getattr(node.primitive.effects, "reads", True)
    return reads and any(_holds_array(each.type) for each in (node, *node.args))


@remembered
def _holds_array(value: Value) -> bool:
    return any(type(part) is Array for part in inside(value))


def sets_traps(node: Apply) -> bool:
    """Whether the application may set a trap, or shows that the program expects its caller to."""
    primitive = node.primitive
    if primitive.sets_traps is not None:
        return primitive.sets_traps(argument_types(node))
    return node.type is ANY and getattr(primitive.effects, "opaque", False)


def _names_trap(classes: Value) -> bool:
    caught = (part.value for part in inside(classes) if type(part) is Const and isinstance(part.value, type))
    return any(each is ArithmeticError or issubclass(each, FloatingPointError | Warning) for each in caught)


def _may_be_strict(manager: Value) -> bool:
    """A manager that has a rule was judged where it was made."""
    return _names_trap(manager) or not (type(manager) is Opaque and isinstance(manager.kind, type))


core.try_.sets_traps = lambda classes: any(map(_names_trap, classes.values))
core.with_.sets_traps = lambda managers: _may_be_strict(managers.values[0])
