"""Restatements for autodiff: `out=` becomes an assignment, which can be reversed, and `+=` no write at all."""

from anfer.analysis.constants import constant
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import ANY, NONE, Array, is_number, members
from anfer.analysis.reporting.faults import Fault
from anfer.autodiff.kinds import as_array, kind_of
from anfer.autodiff.roles import READING, Role, handling_of
from anfer.autodiff.writer import Writer
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS
from anfer.ir.regions import without_assumptions
from anfer.ir.traits import Trait
from anfer.ops.originals import np


def with_out(writer: Writer, node: Apply) -> Node | None:
    named = node.attributes
    target = named.pop("out")
    gradient, is_given = node.primitive.gradient, target.type is not NONE
    if not gradient.rules or node.type is ANY:
        return None
    if is_given and (type(target.type) is not Array or not kind_of(target.type).inexact or "where" in named):
        return None
    if is_given and Trait.REDUCTION in node.primitive.traits and "dtype" in node.primitive.schema.defaults:
        named = _in_dtype_of(target, node) | named
    result = writer.apply(node.primitive, [*node.operands, *named.values()], tuple(named))
    if not is_given:
        return result
    writer.emit(OPS.store, [target, constant(...), result], NONE)
    return target


def _in_dtype_of(target: Node, reduction: Apply) -> dict[str, Node]:
    """A reduction accumulates in the dtype of `out` where that is the wider one."""
    source, wanted = reduction.args[0].type, target.type_as(Array).dtype
    own = as_array(source).dtype if is_number(source) else None
    is_wider = own is not None and wanted is not None and own != wanted and np.can_cast(own, wanted)
    return {"dtype": constant(wanted)} if is_wider else {}


def without_write(writer: Writer, node: Apply) -> Node | None:
    """`a += b` is `a + b` if nothing else will see `a`."""
    target, operator = node.args[0], node.primitive.like
    assert operator is not None
    if type(target) is not Apply or target.graph is not node.graph or node.unresolved or type(target.type) is not Array:
        return None
    handling = handling_of(target)
    is_new = handling.role in (Role.COMPUTE, Role.CONSTANT) and not handling.aliases
    if not ((is_new and _is_last_use(node, target)) or _is_stored_back(node, target)):
        return None
    trial = Writer(span=node.span)
    try:
        result = trial.op(operator, *node.args)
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
    own_shape = target.type_as(Array).shape or ()
    pairs = [pair for shape in shapes for pair in zip(reversed(shape or ()), reversed(own_shape))]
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
    if part.primitive is not OPS.item or part.users != [node] or len(node.users) != 1:
        return False
    store = node.users[0]
    same_place = list(map(without_assumptions, store.args[:2])) == list(map(without_assumptions, part.args))
    return store.primitive is OPS.store and same_place and store.span.line == part.span.line
