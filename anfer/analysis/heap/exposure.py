"""What code that the analysis does not follow can get at, besides the objects that have escaped to it."""

from collections.abc import Sequence

import numpy as np
from attrs import Factory, define

from anfer.analysis.heap.namespaces import Namespace
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.functions import Function, Virtual
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    UNBOUND,
    Array,
    Const,
    Ref,
    Value,
    inside,
    is_foreign_array,
    scalar_kind,
)
from anfer.ir import core
from anfer.ir.graph import Apply

ARRAY_FORM = frozenset({"shape", "dtype", "strides"})  # assigning one of these changes an array's type in place


@define(eq=False, repr=False)
class Exposure:
    has_run: bool = False  # unknown code has run, on some path
    objects: list[Ref] = Factory(list)  # older than the analysis. They escape whenever unknown code runs
    namespaces: dict[Namespace, None] = Factory(dict)  # the modules and classes that have escaped
    assigned: set[str | None] = Factory(set)  # attributes assigned on unknown objects. None stands for any name
    arrays: dict[Array, None] = Factory(dict)  # the types of the arrays that unknown code has been given
    reshapes: bool = False  # it may change the form of those whenever it runs


def runs_unknown_code(node: Apply, operands: Sequence[Value]) -> bool:
    """The operands are given by their contents. A direct call runs only what its callee's applications do."""
    primitive = node.primitive
    if node.unresolved and node.type is ANY:
        return True
    if primitive is core.call:
        return node.unresolved and (type(operands[0]) is Virtual or is_unmodelled(operands[0]))
    looks_inside = getattr(primitive.effects, "reads", True) and not (primitive.inert or primitive in core.EXITS)
    return looks_inside and any(map(is_unmodelled, operands))


@remembered
def is_unmodelled(value: Value) -> bool:
    """Whether the value may be, or hold, an object whose methods and contents the analysis does not know."""
    return any(part is ANY or is_unmodelled_constant(part) or is_foreign_array(part) for part in inside(value))


def is_unmodelled_constant(value: Value) -> bool:
    """A function, a class, a module or the like that is known by its identity alone."""
    if type(value) is not Const or value is NONE or scalar_kind(value) or isinstance(value.value, np.dtype):
        return False
    if isinstance(value.value, type):
        return value.value.__module__ not in ("builtins", "numpy")
    return not type(value.value).__module__.startswith("anfer.")


def is_data(value: Value) -> bool:
    """Whether a variable holds state, and not a definition such as a function or a class."""
    is_definition = (
        isinstance(value, Function) or (value.holds_references and not value.refs) or is_unmodelled_constant(value)
    )
    return value is not UNBOUND and not is_definition


@remembered
def arrays_in(value: Value) -> dict[Array, None]:
    return {part: None for part in inside(value) if type(part) is Array and not part.scalar}
