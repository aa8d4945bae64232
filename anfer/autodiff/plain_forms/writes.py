"""Writes into arrays: as assignments, which can be reversed, or as no write at all."""

from __future__ import annotations

from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Array,
    is_number,
    members,
)
from anfer.analysis.reporting.faults import Fault
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.kinds import as_array, is_real_array, kind_of
from anfer.autodiff.plain_forms.table import restates
from anfer.autodiff.roles import READING, Role, handling_of
from anfer.autodiff.writer import Writer
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import BY_KEY
from anfer.ir.regions import without_assumptions
from anfer.optimizer.writer import constant


def with_out(writer: Writer, node: Apply) -> Node | None:
    named = node.attributes
    target = named.pop("out")
    gradient, is_given = node.primitive.gradient, target.type is not NONE
    if not gradient.rules or node.type is ANY:
        return None
    if is_given and (type(target.type) is not Array or not kind_of(target.type).inexact or "where" in named):
        return None
    result = writer.apply(node.primitive, [*node.operands, *named.values()], tuple(named))
    if not is_given:
        return result
    writer.emit(keys.STORE, [target, constant(...), result], NONE)
    return target


@restates("ndarray.fill", "numpy.copyto")
def _filling(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 2 or node.keywords:
        return None
    return writer.emit(keys.STORE, [node.args[0], constant(...), node.args[1]], NONE)


@restates("ndarray.sort")
def _sorting(writer: Writer, node: Apply) -> Node | None:
    if not is_real_array(node.args[0].type):
        return None
    ordered = writer.apply(BY_KEY["numpy.sort"], node.args, node.keywords)
    return writer.emit(keys.STORE, [node.args[0], constant(...), ordered], NONE)


@restates("numpy.add.at", "numpy.subtract.at")
def _adding_at(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 3 or not is_real_array(node.args[0].type):
        return None
    target, index, value = node.args
    value = value if node.primitive.key == "numpy.add.at" else writer.op("numpy.negative", value)
    return writer.emit(keys.ACCUMULATE, [target, index, value], NONE)


@restates("numpy.fill_diagonal")
def _filling_diagonal(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 2 or node.keywords:
        return None
    target, value = node.args
    shape = getattr(target.type, "shape", None) or ()
    fits = shape[:1] if shape[:1] == shape[1:] else ()
    if len(shape) != 2 or not is_number(value.type) or as_array(value.type).shape not in ((), fits):
        return None
    sizes = writer.unpacked(writer.op("numpy.shape", target))
    places = writer.op("numpy.arange", writer.op("builtins.min", *sizes))
    return writer.emit(keys.STORE, [target, writer.packed([places, places]), value], NONE)


@restates(*keys.IN_PLACE)
def _in_place(writer: Writer, node: Apply) -> Node | None:
    """`a += b` is `a + b` if nothing else will see `a`."""
    target = node.args[0]
    if type(target) is not Apply or target.graph is not node.graph or node.unresolved or type(target.type) is not Array:
        return None
    handling = handling_of(target)
    is_new = handling.role in (Role.COMPUTE, Role.CONSTANT) and not handling.aliases
    if not ((is_new and _is_last_use(node, target)) or _is_stored_back(node, target)):
        return None
    trial = Writer(span=node.span)
    try:
        result = trial.op(keys.IN_PLACE[node.primitive.key], *node.args)
    except Fault:
        return None
    if result.type is not target.type or not _has_same_shape(target, node.args[1]):
        return None
    writer.emitted += trial.emitted
    node.primitive = trial.emitted[-1].primitive  # so that an `a += c` after it sees a new array
    return result


def _has_same_shape(target: Node, operand: Node) -> bool:
    """Whether the operand certainly does not stretch the target, which in place would be an error."""
    shapes = [as_array(option).shape if is_number(option) else None for option in members(operand.type)]
    pairs = [pair for shape in shapes for pair in zip(reversed(shape or ()), reversed(target.type.shape or ()))]
    return None not in shapes and all(given == 1 or (given == own and given is not UNKNOWN) for given, own in pairs)


def _is_last_use(node: Apply, array: Apply) -> bool:
    """Use lists are in the order of the program."""
    *earlier, last = array.users
    reads = all(
        user is node or (handling_of(user).role in READING and not handling_of(user).aliases) for user in earlier
    )
    return last is node and reads


def _is_stored_back(node: Apply, part: Apply) -> bool:
    """Whether this is the middle of `a[i] += b`."""
    if part.primitive.key != keys.ITEM or part.users != [node] or len(node.users) != 1:
        return False
    store = node.users[0]
    same_place = list(map(without_assumptions, store.args[:2])) == list(map(without_assumptions, part.args))
    return store.primitive.key == keys.STORE and same_place and store.span.line == part.span.line
