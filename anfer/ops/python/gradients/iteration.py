"""Iterating over an array. Its rows are new objects, so they must come from an op that has a gradient."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import GeneratorType

from anfer import limits
from anfer.analysis.constants import constant
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import (
    FLOAT,
    INT,
    Items,
    Many,
    Opaque,
    Value,
    inside,
    members,
    tuple_of,
)
from anfer.autodiff.kinds import is_real_array, kind_of
from anfer.autodiff.writer import Writer, iterator_over
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.regions import substitute
from anfer.ir.traits import Trait
from anfer.ops.declare import restates

_FOLDS = {"builtins.sum": ("operator.add", 0), "math.fsum": ("operator.add", 0.0), "math.prod": ("operator.mul", 1)}
# These round otherwise than a row of additions does.
_COMPENSATED = ("math.fsum", "builtins.sum") if sys.version_info >= (3, 12) else ("math.fsum",)


def _is_walked_at_once(iterator: Node) -> bool:
    """Whether it is a `zip` or the like that only a loop uses."""
    if type(iterator) is not Apply or len(iterator.users) != 1 or not iterator.operands:
        return False
    if iterator.primitive.key not in ("builtins.zip", "builtins.enumerate", "builtins.reversed", "assume"):
        return False
    (user,) = iterator.users
    is_source = user.primitive is core.for_each and user.args[0] is iterator
    return is_source or _is_walked_at_once(user)


def _is_used_up_at_once(iterator: Apply) -> bool:
    if len(iterator.users) != 1 or iterator.name:
        return False
    (user,) = iterator.users
    if Trait.LAZY in user.primitive.traits:
        return _is_used_up_at_once(user)
    return user.primitive.iterates is not None and user.primitive.run is not next


@restates("iter")
def _iterating(writer: Writer, node: Apply) -> None:
    """Restate any op that iterates, so that it takes the rows of an array from an op that has a gradient."""
    iterated, lazy = node.primitive.iterates, Trait.LAZY in node.primitive.traits
    for position in iterated(node) if iterated and (node.users or not lazy) else ():
        if is_real_array((arg := node.args[position]).type):
            if lazy and _is_walked_at_once(node):
                node.args[position] = _positions(writer, arg)
            else:
                node.args[position] = writer.op("anfer.rows", arg, lazy and not _is_used_up_at_once(node))


def _positions(writer: Writer, array: Node) -> Node:
    """`range(len(array))`, in place of the array. The loop's restatement later finds the array through the `len`."""
    length = writer.emit("builtins.len", [array], INT)
    return writer.emit("builtins.range", [length], _POSITIONS)


_POSITIONS = Opaque(range, (constant(0).type, INT, constant(1).type))


def _stood_for(source: Node) -> Node | None:
    made_here = type(source) is Apply and source.type is _POSITIONS and not source.users
    return source.args[0].args[0] if made_here else None  # type: ignore[attr-defined]


@restates("for_each")
def _for_each(writer: Writer, node: Apply) -> None:
    if is_real_array(node.args[0].type):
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
    return iterator.operands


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
        return writer.emit(OPS.item, [array, place], item)
    sources = _sources(source)
    parts = zip(sources, writer.unpacked(place), _parts(item, len(sources)))
    return writer.packed([_fetch(writer, *part) for part in parts])


def _listed(writer: Writer, iterable: Node) -> list[Node] | None:
    short = type(iterable.type) is Items and len(iterable.type.items) <= limits.SEPARATE_ITEMS
    return writer.unpacked(iterable) if short else None


@restates(*_FOLDS)
def _fold(writer: Writer, node: Apply) -> Node | None:
    if not kind_of(node.type).inexact or kind_of(node.type).container:
        return None
    if any(getattr(part, "kind", None) is GeneratorType for part in inside(node.args[0].type)):
        return None  # it is used up, so its type no longer tells those of its items
    operator, unit = _FOLDS[node.primitive.key]
    iterable, total = node.args[0], node.args[1] if len(node.args) > 1 else constant(unit)
    if (items := _listed(writer, iterable)) is not None:
        for item in items:
            total = writer.op(operator, total, item)
    else:
        rows = writer.op("anfer.rows", iterable, False) if is_real_array(iterable.type) else iterable
        body, value = Graph(), join(total.type, node.type)
        item = body.add_parameter(None, join_all(_as_list(rows).parts))
        so_far = body.add_parameter(node.name or "total", join(value, _type_of(operator, value, item.type)))
        with writer.into(body.body):
            writer.emit(core.continue_, [writer.op(operator, so_far, item)])
        (total,) = writer.structured(core.for_each, [rows, total], [body], [so_far.type])
    total = writer.op("builtins.float", total) if node.primitive.name == "fsum" else total
    if node.primitive.key in _COMPENSATED and node.type is FLOAT and type(iterable.type) in (Items, Many):
        exact = writer.emit("anfer.added_by", [constant(node.primitive.run), *node.args], FLOAT)
        return writer.emit("anfer.corrected", [total, exact], FLOAT)
    return total


def _as_list(iterable: Node) -> Value:
    return join_all(members(Writer().op("builtins.list", iterable).type), keep=1)


def _type_of(key: str, *operands: Value) -> Value:
    return Writer().op(key, *[Constant(None, value) for value in operands]).type
