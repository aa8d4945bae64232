"""Unknown values that a function uses as sizes, or multiplies by a matrix.

Nothing tells that `n` is an integer after `n, d = table.shape`, if `table` is unknown. But where the function goes on
to `np.zeros((d, n + 1))`, it is one on every run that gets there. Each such value is marked where it is made, and gets
an identity when the engine meets the mark. Likewise `x @ weights` is some kind of array, whatever `x` is.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.values import ANY, INT, Array, integer
from anfer.analysis.services.sizes import new_size
from anfer.analysis.services.variables import load_slot
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, Result, link_users, without_member_name
from anfer.ir.language import OPS
from anfer.ir.primitive import METADATA, Primitive, never
from anfer.ir.regions import region_of
from anfer.ops.python.library import world_of

_TAKE_A_SHAPE = frozenset(f"numpy.{name}" for name in ("zeros", "ones", "empty", "full", "random.random"))
_TAKE_SIZES = frozenset(f"numpy.{name}" for name in ("eye", "identity", "random.rand", "random.randn"))
_PRODUCTS = frozenset({"operator.matmul", "numpy.matmul", "numpy.dot"})
_ARITHMETIC = frozenset(f"operator.{name}" for name in ("add", "sub", "mul", "floordiv"))


def _presume(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
    (node,) = args
    if node.type is not ANY and node.type is not INT:
        return node
    return context.emit(core.assume, args, integer(new_size(context, presumed=node.type is ANY)))


_MARK = Primitive("size", "presumed_size", elaborate=_presume, splits=(), effects=METADATA, raises=never, inert=True)


def _presume_array(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node] | Node:
    node, matrix = args[0], args[1].type
    if node.type is not ANY or type(matrix) is not Array or len(matrix.shape or ()) != 2:
        return node
    slot = world_of(context).patched(np, "_ArrayLike")
    return context.call(cls, []) if slot and (cls := load_slot(context, slot)) else node


_FACTOR = Primitive("factor", "presumed_array", elaborate=_presume_array, splits=(), effects=METADATA, inert=True)


def mark_presumptions(graph: Graph) -> None:
    for node in [node for node in graph.walk() if _is_product(node)]:
        mark = Apply(_FACTOR, [node.args[0], node.args[-1]], (), node.span, node.graph)
        node.graph.body.insert(node.graph.body.index(node), mark)
        node.args[0] = mark
    _mark_sizes(graph)


def _is_product(node: Apply) -> bool:
    is_product = node.primitive.key in _PRODUCTS or (node.primitive is core.method and node.member == "dot")
    return is_product and not node.keywords and len(without_member_name(node.primitive, node.args)) == 2


def _mark_sizes(graph: Graph) -> None:
    leaves = [leaf for node in graph.walk() for size, surely in _sizes_of(node) for leaf in _leaves(size, surely)]
    if not leaves:
        return
    link_users(graph)
    marks: dict[Node, Apply] = {}
    measured: dict[tuple[Node, object], Apply] = {}
    for leaf in dict.fromkeys(source for each in leaves for source in _sources(graph, each)):
        axis = _axis_measured(leaf)
        if axis in measured and measured[axis].graph is graph and _is_only_read(axis[0]):
            marks[leaf] = measured[axis]
        elif type(leaf) is not Constant:
            marks[leaf] = mark = _mark_after(leaf)
            if axis:
                measured.setdefault(axis, mark)
    order = {node: at for at, node in enumerate(graph.walk())}
    for node in order:
        if node.primitive is not _MARK:
            node.args = [marks[arg] if arg in marks and order[marks[arg]] < order[node] else arg for arg in node.args]
    link_users(graph)


def _sizes_of(node: Apply) -> Iterator[tuple[Node, bool]]:
    """The operands that may be sizes, and whether each must be one. A lone operand of `zeros` may be a whole shape."""
    if node.primitive.key in _TAKE_SIZES:
        yield from ((operand, True) for operand in node.operands[: 2 if node.primitive.name == "eye" else None])
    elif node.primitive.key == "numpy.linspace":
        yield from ((count, True) for count in (*node.operands[2:3], node.attributes.get("num")) if count)
    elif node.primitive.key.startswith("numpy."):
        given = node.attributes
        is_first = node.primitive.key in _TAKE_A_SHAPE and node.operands
        if shape := node.operands[0] if is_first else given.get("size") or given.get("shape"):
            is_listed = type(shape) is Apply and shape.primitive in (core.make_tuple, core.passing_list)
            surely = is_listed and node.primitive.name != "reshape"  # which also takes -1
            yield from ((size, surely) for size in (shape.args if is_listed else [shape]))  # type: ignore[attr-defined]


def _leaves(node: Node, surely: bool) -> Iterator[tuple[Node, bool]]:
    if type(node) is Apply and node.primitive.key in _ARITHMETIC:
        yield from (leaf for arg in node.args for leaf in _leaves(arg, False))  # a term may be negative
    elif type(node) is not Constant:
        yield node, surely


def _sources(graph: Graph, leaf: tuple[Node, bool]) -> list[Node]:
    """The nodes to mark: for a global or a field, what this function stores there."""
    node, surely = leaf
    stored = [node]
    if type(node) is Apply and (writer := _WRITERS.get(node.primitive)):
        place = [getattr(arg, "value", arg) for arg in node.args]
        writes = (each for each in graph.walk() if each.primitive is writer)
        stored = [w.args[-1] for w in writes if [getattr(arg, "value", arg) for arg in w.args[:-1]] == place] or stored
    return [each for each in stored if surely or _axis_measured(each) or getattr(each, "primitive", None) is OPS.len]


_WRITERS = {core.load_global: core.store_global, core.attribute: core.set_attribute}


def _axis_measured(node: Node) -> tuple[Node, object] | None:
    """`x` and `i`, for `x.shape[i]` or an item that is unpacked from `x.shape`."""
    if type(node) is not Apply or node.primitive not in (OPS.getitem, core.tuple_getitem):
        return None
    shape, index = node.args
    if type(shape) is Apply and shape.primitive.key == "unpack" and len(shape.args) == 2:
        shape = shape.args[0]
    is_shape = type(shape) is Apply and shape.primitive is core.attribute and shape.member == "shape"
    return (shape.args[0], index.value) if is_shape and type(getattr(index, "value", None)) is int else None  # type: ignore[attr-defined]


def _is_only_read(node: Node) -> bool:
    """A table may gain a column between two looks at its shape."""
    readers = (core.attribute, OPS.getitem, OPS.len)
    users = (user.primitive for user in getattr(node, "users", ()))
    return all(op in readers or (op.key.startswith(("numpy.", "operator.")) and op is not OPS.setitem) for op in users)


def _mark_after(node: Node) -> Apply:
    region = region_of(node)
    assert region is not None
    maker = node.owner if type(node) is Result else node
    mark = Apply(_MARK, [node], (), node.span, region, name=node.name)
    region.body.insert(0 if type(node) is Parameter else region.body.index(maker) + 1, mark)  # type: ignore[arg-type]
    return mark
