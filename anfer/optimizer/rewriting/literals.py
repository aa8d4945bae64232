"""Matching the constants that a pattern holds."""

from collections.abc import Callable
from numbers import Complex
from typing import Any

import numpy as np

from anfer.analysis.lattice.values import Items, Value, concrete, is_constant
from anfer.analysis.world import World
from anfer.ir.graph import Constant, Node
from anfer.optimizer.rewriting.patterns import ANY_CONSTANT, Literal


def literal_test(pattern: Literal) -> Callable[[Node], bool]:
    wanted, tolerance = pattern._value, pattern._tolerance
    if wanted is ANY_CONSTANT:
        return lambda node: type(node) is Constant or _is_fixed(node.type)
    if tolerance is not None:
        return lambda node: _is_fixed(node.type) and _is_close(_fixed(node.type), wanted, *tolerance)
    exact = World.plain_value(wanted)
    if not is_constant(exact):
        return lambda node: type(node) is Constant and node.value is wanted
    if isinstance(wanted, np.dtype) or (isinstance(wanted, type) and issubclass(wanted, np.generic)):
        dtype = np.dtype(wanted)
        return lambda node: is_constant(node.type) and any(concrete(node.type) is x for x in (dtype, dtype.type))
    return lambda node: node.type is exact or (type(node) is Constant and node.value is wanted)


def _is_fixed(value: Value) -> bool:
    """Whether it is a constant, or a list of them."""
    return all(map(_is_fixed, value.items)) if type(value) is Items else is_constant(value)


def _fixed(value: Value) -> Any:
    return list(map(_fixed, value.items)) if type(value) is Items else concrete(value)


def _is_close(found: Any, wanted: Any, relative: float, absolute: float) -> bool:
    if isinstance(wanted, list | tuple):
        alike = isinstance(found, list) and len(found) == len(wanted)
        return alike and all(_is_close(a, b, relative, absolute) for a, b in zip(found, wanted))
    if not isinstance(found, Complex):
        return False
    number: Any = found.item() if isinstance(found, np.generic) else found
    return bool(number == wanted or abs(number - wanted) <= absolute + relative * abs(wanted) < float("inf"))
