"""The rules of the core primitives, other than calls and control flow."""

from collections.abc import Sequence

from anfer.analysis.calls.evaluators import captured_values
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.effects import may_run_code
from anfer.analysis.frames import keywords_stay
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Closure, Partial, Transformed
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    NEVER,
    NONE,
    UNBOUND,
    Array,
    Cell,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Value,
    is_constant,
    members,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.variables import load_slot, write_slot
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ir.schema import places, split_keywords


@core.make_tuple.stateful_rule
def _make_tuple(context: RuleContext, *items: Value) -> Value:
    return tuple_of(*items)


@core.make_list.stateful_rule
@core.passing_list.stateful_rule
def _make_list(context: RuleContext, *items: Value) -> Value:
    return Items(list, items)


@core.make_dict.stateful_rule
def dict_of(context: RuleContext, *flat: Value) -> Value:
    keys, values = flat[::2], flat[1::2]
    if not all(map(is_exact_key, keys)):
        return Table(join_all(keys), join_all(values))
    entries = dict(zip(keys, values))
    return Record(tuple(entries), tuple(entries.values()))


def is_exact_key(key: Value) -> bool:
    """Whether the key equals another such key only if they are one abstract value. 1, 1.0 and True are one key."""
    if type(key) is Items:
        return key.kind is tuple and all(map(is_exact_key, key.items))
    return type(key) is Const and (key is NONE or type(key.value) in (str, int, bytes))


def index_of(index: Value, length: Size, what: str) -> Size:
    """The position that an index selects, counted from 0 where its sign and the length are known."""
    position = size_of(index)
    if position is None:
        inexact = type(index) is Array and index.dtype is not None and index.dtype.kind in "fc"
        if inexact or index is NONE or scalar_kind(index) or type(index) is Items:
            raise Fault(TypeError, "index", f"a {what} index must be an integer or a slice, not {describe(index)}")
        raise Unknown(f"{describe(index)} is used as an index")
    if sizes.less(position, length) is False or sizes.less(position, -length):
        raise Fault(IndexError, "index", f"index {position} is out of range for a {what} of length {length}")
    return position + length if sizes.less(position, 0) else position


def item_of(sequence: Value, index: Value) -> Value:
    match sequence:
        case Items(kind, items):
            what = "list" if kind is list else "tuple"
            position = index_of(index, len(items), what)
            if not items:
                raise Fault(IndexError, "index", f"the {what} is empty")
            return items[position] if isinstance(position, int) else join_all(items)
        case Many(kind, item, length) if kind in (tuple, list):
            index_of(index, length, kind.__name__)
            if item is NEVER:
                raise Unknown("the sequence has no item yet")
            return item
    raise Unknown(f"{describe(sequence)} is used as a tuple")


def with_item(sequence: Value, index: Value, value: Value) -> Value:
    """The sequence after one item is replaced."""
    item_of(sequence, index)
    if isinstance(sequence, Many):
        return Many(sequence.kind, join(sequence.item, value), sequence.length)
    assert isinstance(sequence, Items)
    position = index_of(index, len(sequence.items), "tuple")
    if not isinstance(position, int):
        return sequence.map(lambda item: join(item, value))
    return Items(sequence.kind, (*sequence.items[:position], value, *sequence.items[position + 1 :]))


@core.tuple_getitem.stateful_rule
def _tuple_getitem(context: RuleContext, items: Value, index: Value) -> Value:
    return item_of(items, index)


@core.tuple_setitem.stateful_rule
def _tuple_setitem(context: RuleContext, items: Value, index: Value, value: Value) -> Value:
    changed = with_item(context.load(items), index, value)
    return Many(tuple, changed.item, changed.length) if isinstance(changed, Many) else tuple_of(*changed.parts)


def index_may_fail(operands: Sequence[Value]) -> bool:
    return not all(type(each) is Items for each in members(operands[0])) or not is_constant(operands[1])


core.tuple_getitem.raises = core.tuple_setitem.raises = index_may_fail
core.make_dict.raises = lambda operands: not all(scalar_kind(key) or is_exact_key(key) for key in operands[::2])
core.check_bound.raises = lambda operands: UNBOUND in members(operands[0])


def truth_may_fail(operands: Sequence[Value]) -> bool:
    """The truth of an array needs exactly one element."""
    tests = members(operands[0])
    return may_run_code(operands[0]) or any(type(t) is Array and (t.shape is None or set(t.shape) - {1}) for t in tests)


core.truth.raises = core.switch.raises = truth_may_fail


@core.assume.stateful_rule
@core.depend.stateful_rule
def _identity(context: RuleContext, value: Value, after: Value = NONE) -> Value:
    return value


@core.switch.stateful_rule
def _switch(context: RuleContext, test: Value, yes: Value, no: Value) -> Step[Value]:
    answer = yield from context.truth(test)
    return join(yes, no) if answer is None else yes if answer else no


@core.check_bound.elaboration
def _check_bound(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
    node, name, *captured = args
    options = members(node.type)
    if UNBOUND not in options:
        return node
    if node.type is UNBOUND:
        exception = NameError if captured else UnboundLocalError
        raise Fault(exception, "name", f"{name.known_value} is read before it is assigned")
    return context.emit(core.check_bound, args, join_all(option for option in options if option is not UNBOUND))


@core.closure.stateful_rule
def _closure(context: RuleContext, function: Closure, *captured: Value) -> Value:
    return Closure(function.graph, captured)


@core.captured.stateful_rule
def _captured(context: RuleContext, closure: Value, index: Const) -> Value:
    return captured_values(context, closure)[index.value] if isinstance(closure, Closure) else ANY


@core.partial.stateful_rule
def _partial(context: RuleContext, callee: Value, /, *args: Value, **named: Value) -> Value:
    # `functools.partial` flattens a partial of a partial, and the run-time object is taken apart by this structure.
    def bound(inner: Value) -> Partial:
        if not isinstance(inner, Partial) or inner.method:
            return Partial(inner, (*args, *named.values()), tuple(named), False)
        earlier, preset = split_keywords(inner.args, inner.keywords)
        merged = preset | named
        return Partial(inner.callee, (*earlier, *args, *merged.values()), tuple(merged), False)

    if ANY in members(callee):
        raise Unknown("a partial of an unknown function")
    partials = list(map(bound, members(callee)))
    if any(context.is_refuted(keywords_stay(each.callee)) for each in partials):
        raise Unknown("the keywords of the partial may change")
    return join_all(partials)


@core.partial_callee.stateful_rule
@core.primal.stateful_rule
def _inner_function(context: RuleContext, function: Value) -> Value:
    return function.callee if isinstance(function, Partial | Transformed) else ANY


@core.partial_argument.stateful_rule
def _partial_argument(context: RuleContext, partial: Value, place: Const) -> Value:
    if not isinstance(partial, Partial):
        return ANY
    return partial.args[places(partial.args, partial.keywords).index(place.value)]


@core.receiver.stateful_rule
def _receiver(context: RuleContext, method: Value) -> Value:
    return method.args[0] if isinstance(method, Partial) else ANY


@core.J.stateful_rule
def _transform(context: RuleContext, function: Value) -> Value:
    return Transformed(function)


@core.is_callee.stateful_rule
def _is_callee(context: RuleContext, *operands: Value) -> Value:
    return BOOL


@core.make_cell.stateful_rule
def _make_cell(context: RuleContext, value: Value) -> Value:
    return context.allocate(Opaque(Cell, (value,)))


@core.cell_get.stateful_rule
def _cell_get(context: RuleContext, cell: Value) -> Value:
    contents = context.load(cell)
    return contents.fields[0] if isinstance(contents, Opaque) else ANY


@core.cell_set.stateful_rule
def _cell_set(context: RuleContext, cell: Value, value: Value) -> Value:
    context.write(cell, Opaque(Cell, (value,)))
    return NONE


@core.load_global.elaboration
def _load_global(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
    slot = args[0].known_value
    if node := load_slot(context, slot):
        return node
    if slot.namespace.complete:
        raise Fault(NameError, "name", f"{slot.name} is not defined")
    raise Unknown(f"{slot.name} is not defined here")


@core.store_global.stateful_rule
def _store_global(context: RuleContext, slot: Const, value: Value) -> Value:
    context.expose(value)
    write_slot(context, slot.value, value, defining=context.site().function is slot.value.namespace.body)
    return NONE
