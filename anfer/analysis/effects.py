"""What a typed application may do besides giving its result."""

from collections.abc import Sequence

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import ANY, Instance, Opaque, Value, inside, is_foreign_array
from anfer.ir.graph import Apply
from anfer.ir.primitive import OPAQUE, Effects, Primitive
from anfer.ir.schema import BoundArguments
from anfer.ir.traits import Trait

ArgumentTypes = BoundArguments[Value]


def effects_of(node: Apply) -> Effects:
    """The effects of an application that has no regions and is not a direct call."""
    if node.unresolved and node.type is ANY:  # its rule gave up, perhaps on an option that writes
        return OPAQUE
    declared = node.primitive.effects
    if not isinstance(declared, Effects):
        declared = declared(node.argument_types())
    if declared.reads and not node.primitive.inert and any(may_run_code(arg.type) for arg in node.args):
        return declared if Trait.DIALECT in node.primitive.traits and not node.unresolved else OPAQUE
    return declared


def may_raise(node: Apply) -> bool:
    """Whether an application that has no regions and is not a direct call may raise."""
    return node.unresolved or node.primitive.raises([arg.type for arg in node.args])


@remembered
def may_run_code(value: Value) -> bool:
    """Whether looking into the value may call methods that a user or a library wrote."""
    return any(
        part is ANY or type(part) is Instance or is_label(part) or is_foreign_array(part) for part in inside(value)
    )


def may_convert_instance(primitive: Primitive, operands: Sequence[Value]) -> bool:
    """Whether it may call a method such as `__index__`, of which a rule that sees only types can know nothing."""
    return getattr(primitive.effects, "reads", True) and not primitive.inert and any(map(_holds_instance, operands))


@remembered
def _holds_instance(value: Value) -> bool:
    return Instance in map(type, inside(value))


def is_label(value: Value) -> bool:
    """Text IR keeps only a label of a function, a generator or an instance."""
    return type(value) is Opaque and isinstance(value.kind, str)


@remembered
def has_finalizer(value: Value | None) -> bool:
    """Whether releasing it may run code, as closing a file or a generator does."""
    return value is not None and any(
        part is ANY or is_label(part) or (type(part) is Opaque and hasattr(part.kind, "__del__"))
        for part in inside(value)
    )


def surely_has_finalizer(value: Value) -> bool:
    """The same without unknown values: it is or holds a file, or the like."""
    return has_finalizer(value) and any(
        part is not ANY and not part.parts and has_finalizer(part) for part in inside(value)
    )
