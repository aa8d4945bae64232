"""Writing legal applications: any other is decomposed, until only legal ones are left.

A decomposition must see the types that its dialect knows, such as a Python float where the program has a core array of
rank 0. So its terms are *stand-ins*: `assume` nodes with those types, which are in no graph and are dropped on use.
"""

import functools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from anfer.analysis.constants import constant
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.dialects import CORE
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Array,
    Items,
    Shaped,
    Tensor,
    Value,
    concrete,
    is_constant,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.rules import misfit
from anfer.backend.legalize.promotion import better_known, single_type
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.regions import without_assumptions
from anfer.ops import array
from anfer.ops.array.declaring import as_tensor, tensor
from anfer.ops.array.tracing import ArrayTracer
from anfer.ops.python.library import library_value
from anfer.ops.python.protocols.subscripts import list_getitem, make_slice
from anfer.optimizer.writer import GraphWriter

# These only hold their operands, so they are written where a legal application needs them.
_DISPLAYS: dict[Primitive, Any] = {
    core.make_tuple: tuple,
    core.passing_list: list,
    make_slice: lambda parts: slice(*parts),
}
_NO_GRAPH = Graph()


class Decomposer(ArrayTracer, GraphWriter):
    def __init__(self, legal: Collection[Primitive]) -> None:
        super().__init__()
        self.legal = legal

    def apply(self, primitive: Primitive, args: Sequence[Node], keywords: tuple[str, ...] = ()) -> Node:
        nodes, result = resolve(primitive, args, keywords, self.span)
        done: dict[Node, Node] = {}
        for node in nodes:
            node.args = [done.get(arg, arg) for arg in node.args]
            done[node] = self.legalized(node)
        return done.get(result, result)

    def legalized(self, node: Apply) -> Node:
        """The value of a typed application that writes nothing."""
        op, whole = node.primitive, node.args[0] if node.args else None
        if is_constant(node.type) and node.type is not NONE:
            return constant(concrete(node.type))
        if op in _DISPLAYS:
            return node
        if op in (core.tuple_getitem, list_getitem) and isinstance(whole, Apply) and whole.primitive in _DISPLAYS:
            return whole.args[int(concrete(node.args[1].type))]
        if op is array.cast and isinstance(whole, Apply) and as_tensor(whole.type) == as_tensor(node.type):
            return self.stand_in(whole, node.type)
        if op is core.tuple_getitem or (op in self.legal and op in array.operations()):
            return self.emit(op, [self.operand(arg) for arg in node.args], node.type)
        if op in self.legal and node.type is not ANY:
            return self._kept(node)
        return self.decomposed(node, node.type)

    def decomposed(self, node: Apply, value: Value) -> Node:
        """What the decomposition gives, as a stand-in of this type."""
        op = node.primitive
        if op.decomposition is None or node.type is ANY:
            advice = "it has no decomposition; write it with simpler operations, or add it to `legal`"
            problem = advice if op.decomposition is None else "its type is not known"
            raise Unknown(f"{shown(node)}: {problem}")
        if not fits(op.decomposition, 1 + len(node.operands), tuple(node.attributes)):
            raise Unknown(f"{shown(node)}: its decomposition does not take these options")
        value, start = single_type(value), len(self.emitted)
        try:
            result = self.trace(functools.partial(op.decomposition, value), node.args, node.keywords)
        except Fault as fault:  # of a simpler op, which takes less than this one does
            raise Unknown(f"{shown(node)}: {fault.message}") from None
        return self._conformed(result, value, set(self.emitted[start:]))

    def _conformed(self, result: Node, value: Value, new: Collection[Node]) -> Node:
        if isinstance(result, Apply) and result.primitive in _DISPLAYS:
            types = value.items if isinstance(value, Items) else [arg.type for arg in result.args]
            items = [self._conformed(arg, each, new) for arg, each in zip(result.args, types, strict=True)]
            return self.apply(result.primitive, items)
        if is_constant(value):
            return constant(concrete(value))
        (dtype, shape), own = as_tensor(result.type), self.operand(result)
        if isinstance(value, Shaped):
            shape = better_known(value.shape, shape)
            value = Array(value.dtype, shape, False) if shape and type(value) is Array else value.with_shape(shape)
        if own in new and type(own.type) is Tensor:  # the dialect's rule may know the sizes better
            own.type = tensor(dtype, shape)
        if dtype != (wanted := as_tensor(value)[0]) or type(own) is Constant:
            own = self.emit(array.cast, [own, constant(wanted.name)], tensor(wanted, shape))
        return self.stand_in(own, value)

    def _kept(self, node: Apply) -> Node:
        """A dialect's op that the back end takes as it is."""
        kept = self.emit(node.primitive, [self.exported(arg) for arg in node.args], node.type)
        kept.keywords, kept.hint = node.keywords, node.hint
        return self.imported(kept)

    def stand_in(self, node: Node, value: Value) -> Node:
        return Apply(core.assume, [without_assumptions(node)], (), self.span, _NO_GRAPH, value)

    def operand(self, node: Node) -> Node:
        """What a core operation gets for a stand-in, a display or a constant."""
        node = without_assumptions(node)
        if isinstance(node, Apply) and node.primitive in _DISPLAYS:
            return self.packed([self.operand(arg) for arg in node.args])
        if type(node) is Constant and isinstance(node.value, np.generic):
            dtype = as_tensor(node.type)[0]
            return self.emit(array.cast, [constant(node.value.item()), constant(dtype.name)], tensor(dtype, ()))
        return self.operand(self.imported(node)) if type(node) is Constant and type(node.type) is Array else node

    def imported(self, node: Node) -> Node:
        """A stand-in for a node whose value is a dialect's array, a number, or a tuple of them."""
        if isinstance(node.type, Items):
            return self.apply(core.make_tuple, [self.imported(item) for item in self.unpacked(node)])
        if scalar_kind(node.type) and is_constant(node.type):
            return constant(concrete(node.type))
        return self.stand_in(self.emit(array.enter, [node], tensor(*as_tensor(node.type))), node.type)

    def exported(self, node: Node) -> Node:
        """The inverse of `imported`. An array is a new one."""
        value = node.type
        if isinstance(node, Apply) and node.primitive in _DISPLAYS:
            return self.emit(node.primitive, [self.exported(arg) for arg in node.args], value)
        if type(node) is Constant:
            return node
        convert: list[Any] = [scalar_kind(value)]
        if type(value) is Array:
            convert = [np.asarray if value.scalar is False or value.dtype is None else value.dtype.type]
        elif type(value) is Tensor:
            convert = [np.asarray] if value.dialect is CORE else [value.dialect.from_numpy, str(value.dtype)]
        return self.emit(
            array.leave, [self.operand(node), *[Constant(each, library_value(each)) for each in convert]], value
        )

    def wrap(self, node: Node) -> Any:
        return self.term(node) if isinstance(node, Apply) and node.primitive in _DISPLAYS else super().wrap(node)

    def term(self, node: Node) -> Any:
        """A decomposition sees a tuple, a list or a slice as such."""
        if isinstance(node, Apply) and node.primitive in _DISPLAYS:
            return _DISPLAYS[node.primitive]([self.wrap(arg) for arg in node.args])
        return super().term(node)


@functools.cache
def fits(function: Any, count: int, keywords: tuple[str, ...]) -> bool:
    """Whether it takes so many arguments by position, and these by name."""
    return not misfit(function, [None] * count, dict.fromkeys(keywords))


def shown(node: Apply) -> str:
    primitive, args, _ = node.as_written()
    return f"{primitive.name}({', '.join(describe(arg.type) for arg in args)})"
