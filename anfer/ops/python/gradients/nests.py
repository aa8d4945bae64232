"""Code that takes apart and builds a nest whose structure is known, so that a gradient walks none at run time.

It has the order of `leaves` and `rebuilt`, in `anfer.ops.nests`.
"""

from collections.abc import Hashable, Iterator, Sequence

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import Instance, Items, Record, Value, concrete, is_constant, is_leaf
from anfer.autodiff.kinds import kind_of
from anfer.autodiff.language import Path
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ir.language import OPS


def entries(value: Value) -> dict[Hashable, Value] | None:
    """The items of a container whose keys are known, in the order in which `leaves` lists them."""
    match value:
        case Items(_, items):
            return dict(enumerate(items))
        case Record(names, values):
            return dict(zip(map(concrete, names), values))
        case Instance(_, names, values):
            return dict(zip(names, values))
    return None


def _item_of(writer: Writer, nest: Node, key: Hashable, value: Value) -> Node:
    if type(nest.type) is Instance:
        return writer.op("builtins.getattr", nest, key)
    if type(nest.type) is Record:
        return writer.emit("dict_getitem", [nest, constant(key)], value)
    return writer.emit(OPS.list_getitem if nest.type.mutable else core.tuple_getitem, [nest, constant(key)], value)


def is_fixed(value: Value) -> bool:
    """Whether its structure is known."""
    items = entries(value)
    return (is_leaf(value) or not kind_of(value).varies) if items is None else all(map(is_fixed, items.values()))


def numbers_in(writer: Writer, nest: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Fetch each number and array of a nest whose structure is known."""
    items = entries(nest.type)
    if items is None and is_leaf(nest.type):
        yield path, nest
    for key, value in (items or {}).items():
        if is_leaf(value) or entries(value):
            yield from numbers_in(writer, _item_of(writer, nest, key, value), (*path, key))


def assembled(writer: Writer, like: Node, value: Value, leaves: Sequence[Node]) -> Node:
    """A nest of this type, with the structure of another."""
    if _is_displayable(value):
        return _displayed(writer, value, iter(leaves))
    listed = writer.emit(core.make_list, leaves, Items(list, tuple(each.type for each in leaves)))
    return writer.emit(OPS.rebuilt, [like, listed], value)


def _is_displayable(value: Value) -> bool:
    """Whether displays can build it."""
    if type(value) is Record or (type(value) is Items and value.kind in (tuple, list)):
        return all(map(_is_displayable, value.parts))
    return is_leaf(value) or is_constant(value)


def _displayed(writer: Writer, value: Value, gradients: Iterator[Node]) -> Node:
    if entries(value) is None:
        return next(gradients) if is_leaf(value) else constant(concrete(value))
    items = [_displayed(writer, part, gradients) for part in value.parts]
    if type(value) is Record:
        flat = [node for key, item in zip(value.keys, items) for node in (constant(concrete(key)), item)]
        return writer.emit(core.make_dict, flat, value)
    return writer.emit(core.make_list if value.mutable else core.make_tuple, items, value)
