"""Restating some forms in others whose gradients are known, or cheaper. The values stay the same."""

from collections.abc import Callable, Sequence
from functools import partial

from anfer import limits
from anfer.analysis.constants import constant
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import ANY, NEVER, NONE, Array, Items, Many, Union, Value, is_number, members
from anfer.analysis.reporting.faults import Fault
from anfer.autodiff.kinds import as_array, holds_inexact, kind_of
from anfer.autodiff.roles import READING, Role, handling_of
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.regions import substitute, without_assumptions
from anfer.ir.spelling import Helper
from anfer.ir.traits import Trait

_COMPOUND = frozenset({Union, Many, Items})


def restate(function: Graph) -> None:
    """It reads the use lists, and leaves them for the caller to rebuild."""
    replaced: dict[Node, Node] = {}
    _restate_region(function, replaced)
    substitute(function, replaced)


def _form_for(node: Apply) -> Callable[[Writer, Apply], Node | None] | None:
    op = node.primitive
    if own := (core.make_iterator if op.iterates else op).gradient.restate:
        return own
    if op is core.switch:
        return _as_branch
    if Trait.IN_PLACE in op.traits:
        return _without_write
    if "out" in node.keywords:
        return _with_out
    return None if _COMPOUND.isdisjoint([type(arg.type) for arg in node.args]) else with_plain_operands


def _restate_region(region: Graph, replaced: dict[Node, Node]) -> None:
    writer = Writer()
    for node in region.body:
        form = _form_for(node)
        writer.span = node.span
        result = form(writer, node) if form and node.type is not NEVER else None
        for inner in node.regions:
            _restate_region(inner, replaced)
        if result is None:
            writer.emitted.append(node)
        else:
            replaced[node] = result = writer.retyped(result, node.type)
            result.name = result.name or (None if type(result) is Constant else node.name)
    region.body = writer.emitted


# Operands, in the forms that gradient rules need.


def _as_branch(writer: Writer, node: Apply) -> Node:
    regions = [writer.region(core.yield_, [each]) for each in node.args[1:]]
    return writer.structured(core.cond, node.args[:1], regions, [node.type])[0]


def with_plain_operands(writer: Writer, node: Apply) -> Node | None:
    """Rules take a sequence item by item, or as an array."""
    if handling_of(node).role is not Role.COMPUTE or type(node.primitive.spelling) is Helper:
        return None
    node.args = [_as_display(writer, arg) for arg in node.args]
    first = node.args[0]
    if type(first.type) is Many and not node.primitive.gradient.takes_sequences and holds_inexact(first.type):
        node.args[0] = writer.op(OPS.asarray, first)  # of rank 1 if the list is empty
    return _by_rank(writer, node)


def _as_display(writer: Writer, operand: Node) -> Node:
    value = operand.type
    if type(value) is not Items or len(value.items) > limits.SEPARATE_ITEMS or not kind_of(value).container:
        return operand
    made = operand if type(operand) is Apply and Trait.DISPLAY in operand.primitive.traits else None
    if made and len(made.users) == 1 and not any(type(item) is Items for item in value.items):
        return made
    items = made.args if made and (len(made.users) == 1 or not value.mutable) else writer.unpacked(operand)
    items = [_as_display(writer, item) for item in items]
    return writer.emit(core.passing_list, items, value) if value.mutable else writer.packed(items)


def _by_rank(writer: Writer, node: Apply) -> Node | None:
    """Most rules need to know their operands' ranks, so branch on one that may have several."""
    if Trait.ELEMENTWISE in node.primitive.traits:
        return None
    for position, arg in enumerate(node.args):
        ranks: dict[int, list[Value]] = {}
        for option in members(arg.type):
            shape = as_array(option).shape if is_number(option) else None
            ranks.setdefault(-1 if shape is None else len(shape), []).append(option)
        if len(ranks) > 1 and -1 not in ranks:
            return _branches(writer, node, position, list(ranks.items()))
    return None


def _branches(writer: Writer, node: Apply, position: int, cases: Sequence[tuple[int, list[Value]]]) -> Node:
    (rank, options), *others = cases
    if others:
        test = writer.op(OPS.equal, writer.op(OPS.ndim, node.args[position]), rank)
        branches = [partial(_branches, writer, node, position, part) for part in (cases[:1], others)]
        return writer.choice(test, branches, node.type)
    args = [writer.retyped(arg, join_all(options)) if i == position else arg for i, arg in enumerate(node.args)]
    try:
        result = writer.apply(node.primitive, args, node.keywords)
    except Fault:
        result = writer.emit(node.primitive, args, NEVER)
        result.keywords, result.unresolved = node.keywords, True
    if result is not writer.emitted[-1] or result.type is NEVER:
        return result
    last = writer.emitted.pop()
    if (split := _by_rank(writer, last)) is None:
        writer.emitted.append(last)
    return split or last


# Writes into arrays: as assignments, which can be reversed, or as no write at all.


def _with_out(writer: Writer, node: Apply) -> Node | None:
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
    writer.emit(OPS.store, [target, constant(...), result], NONE)
    return target


def _without_write(writer: Writer, node: Apply) -> Node | None:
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
