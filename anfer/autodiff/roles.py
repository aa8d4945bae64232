"""What each application does with the values that a gradient passes through."""

import enum
from types import SimpleNamespace

from attrs import frozen

from anfer.analysis.effects import effects_of
from anfer.analysis.lattice.functions import Partial
from anfer.analysis.lattice.values import ANY, Array, Instance, Opaque, Value, is_constant, members
from anfer.autodiff.kinds import kind_of
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply
from anfer.ir.language import OPS
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.aliases import positions_in
from anfer.optimizer.dataflow.mod_ref import classifier


class Role(enum.Enum):
    CONTROL = "an exit, or an application with regions"
    CALL = "a direct call"
    SAME = "gives its first operand"
    MOVE = "puts objects into containers or takes them out"
    COMPUTE = "has gradient rules"
    CONSTANT = "has a derivative of zero, and writes no array"
    STORE = "assigns to part of an array"
    ACCUMULATE = "adds to part of an array"
    TAKE_OUT = "gives part of an array, and clears it"
    IN_PLACE = "an operator that may write its result into its first operand"
    SHADOW = "looks in the shadow map, in a program that is itself a gradient"
    CUSTOM = "gives its first operand, with the user's own gradient"
    UNKNOWN = "runs code that we cannot see"
    NO_RULE = "anything else"


READING = (Role.COMPUTE, Role.CONSTANT)
WRITING = (Role.STORE, Role.ACCUMULATE, Role.TAKE_OUT, Role.IN_PLACE)


@frozen
class Handling:
    """How the reverse pass treats an application, with the positions of the operands that it aliases and writes.

    Unlike the optimizer's `ModRef` it assumes nothing of iterators and callbacks, which are followed or refused.
    """

    role: Role
    aliases: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()


_CONTROL, _CALL = Handling(Role.CONTROL), Handling(Role.CALL)


def handling_of(node: Apply) -> Handling:
    if node.regions or node.primitive in core.EXITS:
        return _CONTROL
    return _CALL if node.primitive is core.call and callee_of(node) else _examine(node)


@classifier
def _examine(node: Apply) -> Handling:
    op, effects, gradient = node.primitive, effects_of(node), node.primitive.gradient
    if Trait.TESTS_SHARING in op.traits:
        return Handling(Role.CONSTANT)
    if role := {OPS.store: Role.STORE, OPS.accumulate_at: Role.ACCUMULATE, OPS.take_out: Role.TAKE_OUT}.get(op):
        return Handling(role, (), (0,))
    if Trait.IDENTITY in op.traits or op in (OPS.shadow, OPS.with_gradient):
        return Handling({OPS.shadow: Role.SHADOW, OPS.with_gradient: Role.CUSTOM}.get(op, Role.SAME), (0,))
    aliases, writes = positions_in(node, effects.aliases), positions_in(node, effects.writes)
    if op in (core.cell_get, core.load_global) and ANY in members(node.type):
        return Handling(Role.UNKNOWN, aliases)  # unknown code may have assigned the variable
    if _moves(node):
        return Handling(Role.MOVE, tuple(range(len(node.args))), writes)
    if effects.opaque:
        return Handling(Role.UNKNOWN, aliases, writes)
    if Trait.IN_PLACE in op.traits:
        return Handling(Role.IN_PLACE, aliases, writes)
    written = [kind_of(node.args[at].type) for at in writes]
    if any(kind.array or (kind.container and not gradient.constant) for kind in written):
        return Handling(Role.NO_RULE, aliases, writes)
    if gradient.constant or not kind_of(node.type).varies:
        return Handling(Role.CONSTANT, aliases, writes)
    return Handling(Role.COMPUTE if gradient.rules else Role.NO_RULE, aliases, writes)


def gives_its_own_items(iterable: Value) -> bool:
    """Iterating over an array makes new objects, and over an instance it runs the user's code."""
    options = members(iterable)
    return not any(o is ANY or type(o) is Instance or (type(o) is Array and kind_of(o).inexact) for o in options)


def _is_namespace(value: Value) -> bool:
    return all(type(option) is Opaque and option.kind is SimpleNamespace for option in members(value))


def _moves(node: Apply) -> bool:
    op = node.primitive
    if op.iterates and not all(gives_its_own_items(node.args[position].type) for position in op.iterates(node)):
        return False
    if Trait.CONTAINER in op.traits and Trait.OPERATOR in op.traits:
        subjects = node.args[:1] if Trait.SUBSCRIPT in op.traits else node.args
        options = [option for arg in subjects for option in members(arg.type)]
        plain = all(
            gives_its_own_items(each) and not kind_of(each).array and not kind_of(each).inexact for each in options
        )
        return plain and kind_of(node.type if len(subjects) > 1 else subjects[0].type).container
    if Trait.KEEPS_FACTORY in op.traits:
        return not any(kind_of(arg.type).varies for arg in node.args)
    if node.primitive in (core.attribute, core.set_attribute) and _is_namespace(node.args[0].type):
        return node.type is not ANY
    if node.primitive is core.attribute:
        return all(type(option) is Partial and option.method for option in members(node.type))
    return Trait.MOVES in op.traits or (Trait.CONTAINER in op.traits and node.type is not ANY)


def reads_item(node: Apply) -> bool:
    """Whether it takes an item from a tuple, a list or a dict, at a constant index."""
    traits = node.primitive.traits
    return Trait.LOADS in traits and Trait.SUBSCRIPT in traits and is_constant(node.args[1].type)
