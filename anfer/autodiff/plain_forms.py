"""Restating some forms in others whose gradients are known, or cheaper. The values stay the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from anfer import limits
from anfer.analysis.faults import Fault
from anfer.analysis.lattice import join, join_all
from anfer.analysis.sizes import UNKNOWN
from anfer.analysis.values import (
    ANY,
    INT,
    NEVER,
    NONE,
    Array,
    Items,
    Many,
    Opaque,
    Union,
    Value,
    members,
    tuple_of,
)
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.kinds import as_array, holds_inexact, is_number, kind_of
from anfer.autodiff.roles import Role, facts_of, iterated, origin_of
from anfer.autodiff.writer import Writer, constant, iterator_over, substitute
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, link_users
from anfer.ir.primitive import BY_KEY

# Writes the new form, and gives the node that stands for the old result. None keeps the application, after the rest.
Restating = Callable[[Writer, Apply], Node | None]
_FORMS: dict[str, Restating] = {}
_COMPOUND = frozenset({Union, Many, Items})
_FOLDS = {"builtins.sum": (keys.ADD, 0), "math.fsum": (keys.ADD, 0.0), "math.prod": ("operator.mul", 1)}


def restate(function: Graph) -> bool:
    """Whether anything changed."""
    link_users(function)
    replaced: dict[Node, Node] = {}
    changed = _restate_region(function, replaced)
    substitute(function, replaced)
    return changed


def _restate_region(region: Graph, replaced: dict[Node, Node]) -> bool:
    writer, changed = Writer(), False
    for node in region.body:
        form = _FORMS.get(node.primitive.key) or (_with_out if "out" in node.keywords else None)
        form = form or (_with_plain_operands if _COMPOUND.intersection([type(arg.type) for arg in node.args]) else None)
        writer.span, count = node.span, len(writer.emitted)
        result = form(writer, node) if form and node.type is not NEVER else None
        changed |= result is not None or len(writer.emitted) > count
        for inner in node.regions:
            changed |= _restate_region(inner, replaced)
        if result is None:
            writer.emitted.append(node)
        else:
            replaced[node] = result = writer.retyped(result, node.type)
            result.name = result.name or (None if type(result) is Constant else node.name)
    region.body = writer.emitted
    return changed


def _restates(*primitives: str) -> Callable[[Restating], Restating]:
    def attach(form: Restating) -> Restating:
        _FORMS.update(dict.fromkeys(primitives, form))
        return form

    return attach


def _is_real_array(value: Value) -> bool:
    return all(type(option) is Array and option.shape != () for option in members(value)) and kind_of(value).inexact


# Iteration. The rows of an array are new objects, so they must come from an op that has a gradient.


def _is_walked_at_once(iterator: Node) -> bool:
    """Whether it is a `zip` or the like that only a loop uses."""
    if type(iterator) is not Apply or len(iterator.users) != 1:
        return False
    if iterator.primitive.key not in ("builtins.zip", "builtins.enumerate", "builtins.reversed", "assume"):
        return False
    (user,) = iterator.users
    is_source = user.primitive is core.for_each and user.args[0] is iterator
    return is_source or _is_walked_at_once(user)


@_restates(*keys.ITERATES, *keys.PICKS)
def _iterating(writer: Writer, node: Apply) -> None:
    lazy = node.primitive.key in keys.ITERATES_LATER
    for position in iterated(node):
        if _is_real_array((arg := node.args[position]).type):
            if lazy and _is_walked_at_once(node):
                node.args[position] = _positions(writer, arg)
            else:
                node.args[position] = writer.op(keys.ROWS, arg, lazy)


def _positions(writer: Writer, array: Node) -> Node:
    """A range that stands in for the array until the loop is restated, and so leads back to it."""
    length = writer.emit("builtins.len", [array], INT)
    return writer.emit("builtins.range", [length], _POSITIONS)


_POSITIONS = Opaque(range, (constant(0).type, INT, constant(1).type))


def _stood_for(source: Node) -> Node | None:
    made_here = type(source) is Apply and source.type is _POSITIONS and not source.users
    return source.args[0].args[0] if made_here else None  # type: ignore[attr-defined]


@_restates("for_each")
def _for_each(writer: Writer, node: Apply) -> None:
    if _is_real_array(node.args[0].type):
        node.args[0] = _positions(writer, node.args[0])
    body, start = node.regions[0], Writer(span=node.span)
    item = body.parameters[0]
    if _walks_array(node.args[0]):
        body.parameters[0] = place = type(item)(body, None, _place_type(node.args[0], item.type), item.span)
        fetched = _fetch(start, node.args[0], place, item.type)
        fetched.name = item.name
        substitute(body, {item: fetched})
        body.body[:0] = start.emitted


def _sources(iterator: Node) -> Sequence[Node | None]:
    """What each part of an item of a `zip` or an `enumerate` comes from."""
    assert isinstance(iterator, Apply)
    if iterator.primitive.key == "builtins.enumerate":
        return [None, iterator.args[0]]
    return iterator.args[: len(iterator.args) - len(iterator.keywords)]


def _through_order(source: Node) -> Node:
    while _is_walked_at_once(source) and source.primitive.key in ("builtins.reversed", "assume"):  # type: ignore[attr-defined]
        source = source.args[0]  # type: ignore[attr-defined]
    return source


def _walks_array(source: Node | None) -> bool:
    source = source and _through_order(source)
    return bool(
        source and (_stood_for(source) or (_is_walked_at_once(source) and any(map(_walks_array, _sources(source)))))
    )


def _parts(item: Value, count: int) -> list[Value]:
    return [join_all(option.parts[i] for option in members(item)) for i in range(count)]


def _place_type(source: Node | None, item: Value) -> Value:
    """The type of an item that has positions in place of rows. The iterators are retyped to match."""
    if source is None or not _walks_array(source):
        return item
    inner = _through_order(source)
    sources = [] if _stood_for(inner) else _sources(inner)
    place = tuple_of(*map(_place_type, sources, _parts(item, len(sources)))) if sources else INT
    while type(source) is Apply and not _stood_for(source):
        source.type = iterator_over(reversed, Constant(None, Many(tuple, place)))
        source = None if source is inner else source.args[0]
    return place


def _fetch(writer: Writer, source: Node | None, place: Node, item: Value) -> Node:
    if source is None or not _walks_array(source):
        return place
    source = _through_order(source)
    if array := _stood_for(source):
        return writer.emit(keys.ITEM, [array, place], item)
    sources = _sources(source)
    parts = zip(sources, writer.unpacked(place), _parts(item, len(sources)))
    return writer.packed([_fetch(writer, *part) for part in parts])


def _listed(writer: Writer, iterable: Node) -> list[Node] | None:
    short = type(iterable.type) is Items and len(iterable.type.items) <= limits.LITERAL_ITEMS
    return writer.unpacked(iterable) if short else None


@_restates(*_FOLDS)
def _fold(writer: Writer, node: Apply) -> Node | None:
    if not kind_of(node.type).inexact or kind_of(node.type).container:
        return None
    operator, unit = _FOLDS[node.primitive.key]
    iterable, total = node.args[0], node.args[1] if len(node.args) > 1 else constant(unit)
    if (items := _listed(writer, iterable)) is not None:
        for item in items:
            total = writer.op(operator, total, item)
    else:
        rows = writer.op(keys.ROWS, iterable, False) if _is_real_array(iterable.type) else iterable
        body, value = Graph(), join(total.type, node.type)
        item = body.add_parameter(None, join_all(_as_list(rows).parts))
        so_far = body.add_parameter(node.name or "total", join(value, _type_of(operator, value, item.type)))
        with writer.into(body.body):
            writer.emit(core.continue_, [writer.op(operator, so_far, item)])
        (total,) = writer.structured(core.for_each, [rows, total], [body], [so_far.type])
    return writer.op("builtins.float", total) if node.primitive.name == "fsum" else total


def _as_list(iterable: Node) -> Value:
    return join_all(members(Writer().op("builtins.list", iterable).type), keep=1)


def _type_of(key: str, *operands: Value) -> Value:
    return Writer().op(key, *[Constant(None, value) for value in operands]).type  # type: ignore[no-any-return]


@_restates("switch")
def _switch(writer: Writer, node: Apply) -> Node:
    regions = [writer.region(core.yield_, [each]) for each in node.args[1:]]
    return writer.structured(core.cond, node.args[:1], regions, [node.type])[0]


@_restates("builtins.pow")
def _power(writer: Writer, node: Apply) -> Node | None:
    return writer.op("operator.pow", *node.args) if len(node.args) == 2 and not node.keywords else None


@_restates("operator.abs")
def _magnitude(writer: Writer, node: Apply) -> Node:
    return writer.op("builtins.abs", *node.args)


@_restates("builtins.divmod")
def _quotient_and_remainder(writer: Writer, node: Apply) -> Node:
    return writer.packed([writer.op(key, *node.args) for key in ("operator.floordiv", "operator.mod")])


def _with_plain_operands(writer: Writer, node: Apply) -> Node | None:
    """Rules take a sequence item by item, or as an array."""
    if facts_of(node).role is not Role.COMPUTE or node.primitive.key.startswith("anfer."):
        return None
    node.args = [_as_literal(writer, arg) for arg in node.args]
    first = node.args[0]
    if type(first.type) is Many and node.primitive.name not in keys.TAKE_SEQUENCES and holds_inexact(first.type):
        node.args[0] = writer.op("numpy.asarray", first)  # of rank 1 if the list is empty
    return _by_rank(writer, node)


def _as_literal(writer: Writer, operand: Node) -> Node:
    value = operand.type
    if type(value) is not Items or len(value.items) > limits.LITERAL_ITEMS or not kind_of(value).container:
        return operand
    made = operand if type(operand) is Apply and operand.primitive.key in keys.LISTS_ITEMS else None
    if made and len(made.users) == 1 and not any(type(item) is Items for item in value.items):
        return made
    items = made.args if made and (len(made.users) == 1 or not value.mutable) else writer.unpacked(operand)
    items = [_as_literal(writer, item) for item in items]
    return writer.emit(core.passing_list, items, value) if value.mutable else writer.packed(items)


def _by_rank(writer: Writer, node: Apply) -> Node | None:
    """Most rules need to know their operands' ranks, so branch on one that may have several."""
    if keys.is_elementwise(node.primitive):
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
        test = writer.op("operator.eq", writer.op("numpy.ndim", node.args[position]), rank)
        regions = [Graph(), Graph()]
        for region, part in zip(regions, (cases[:1], others)):
            with writer.into(region.body):
                result = _branches(writer, node, position, part)
                writer.emit(*((core.unreachable, []) if result.type is NEVER else (core.yield_, [result])))
        return writer.structured(core.cond, [test], regions, [node.type])[0]
    args = [writer.retyped(arg, join_all(options)) if i == position else arg for i, arg in enumerate(node.args)]
    try:
        result = writer.apply(node.primitive, args, node.keywords)
    except Fault:
        result = writer.emit(node.primitive, args, NEVER)
        result.keywords, result.doubtful = node.keywords, True
    if result is not writer.emitted[-1] or result.type is NEVER:
        return result
    last = writer.emitted.pop()
    if (split := _by_rank(writer, last)) is None:
        writer.emitted.append(last)
    return split or last


# Writes.


def _with_out(writer: Writer, node: Apply) -> Node | None:
    count = len(node.args) - len(node.keywords)
    named = dict(zip(node.keywords, node.args[count:]))
    target = named.pop("out")
    if type(target.type) is not Array or "where" in named or node.type is ANY:
        return None
    result = writer.apply(node.primitive, [*node.args[:count], *named.values()], tuple(named))
    writer.emit(keys.STORE, [target, constant(...), result], NONE)
    return target


@_restates("ndarray.fill", "numpy.copyto")
def _filling(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 2 or node.keywords:
        return None
    return writer.emit(keys.STORE, [node.args[0], constant(...), node.args[1]], NONE)


@_restates("ndarray.sort")
def _sorting(writer: Writer, node: Apply) -> Node | None:
    if not _is_real_array(node.args[0].type):
        return None
    ordered = writer.apply(BY_KEY["numpy.sort"], node.args, node.keywords)
    return writer.emit(keys.STORE, [node.args[0], constant(...), ordered], NONE)


@_restates("numpy.add.at", "numpy.subtract.at")
def _adding_at(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 3 or not _is_real_array(node.args[0].type):
        return None
    target, index, value = node.args
    value = value if node.primitive.key == "numpy.add.at" else writer.op("numpy.negative", value)
    return writer.emit(keys.ACCUMULATE, [target, index, value], NONE)


@_restates("numpy.fill_diagonal")
def _filling_diagonal(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 2 or node.keywords:
        return None
    target, value = node.args
    shape = getattr(target.type, "shape", None) or ()
    if len(shape) != 2 or not is_number(value.type) or as_array(value.type).shape not in ((), shape[:1]):
        return None
    sizes = writer.unpacked(writer.op("numpy.shape", target))
    places = writer.op("numpy.arange", writer.op("builtins.min", *sizes))
    return writer.emit(keys.STORE, [target, writer.packed([places, places]), value], NONE)


@_restates(*keys.IN_PLACE)
def _in_place(writer: Writer, node: Apply) -> Node | None:
    """`a += b` is `a + b` if nothing else will see `a`."""
    target = node.args[0]
    if type(target) is not Apply or target.graph is not node.graph or node.doubtful or not _is_real_array(target.type):
        return None
    facts = facts_of(target)
    is_new = facts.role in (Role.COMPUTE, Role.CONSTANT) and not facts.aliases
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
    reads = all(user is node or (facts_of(user).role in _READING and not facts_of(user).aliases) for user in earlier)
    return last is node and reads


def _is_stored_back(node: Apply, part: Apply) -> bool:
    """Whether this is the middle of `a[i] += b`."""
    if part.primitive.key != keys.ITEM or part.users != [node] or len(node.users) != 1:
        return False
    store = node.users[0]
    same_place = list(map(origin_of, store.args[:2])) == list(map(origin_of, part.args))
    return store.primitive.key == keys.STORE and same_place and store.span.line == part.span.line


_READING = (Role.COMPUTE, Role.CONSTANT)
