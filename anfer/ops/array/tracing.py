"""Decompositions: ordinary code over simpler operations, which is traced and never run.

    @decomposes(np.square)
    def _(out, x):
        return array.multiply(x, x)

A decomposition gets the type of the result, and then the op's arguments: constants as themselves, and the rest as
terms. It may use the core operations and those of its own dialect. Its result is cast to the dtype that the op has. An
op that writes into an operand gives that operand's new contents.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from anfer.analysis.lattice.dialects import DType
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import ANY, Tensor, Value, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, Tracer, declared
from anfer.analysis.world import World
from anfer.ir.graph import Node
from anfer.ir.primitive import Primitive
from anfer.ir.schema import split_keywords
from anfer.ir.spelling import Attribute
from anfer.ops import array
from anfer.ops.array.declaring import TRACER, as_tensor

Decomposition = Callable[..., Any]


def decomposes(*ops: Any) -> Callable[[Decomposition], Decomposition]:
    """Decorate the decomposition of some primitives, or of functions that have one."""

    def attach(decomposition: Decomposition) -> Decomposition:
        for op in ops:
            declared(op).decomposition = decomposition
        return decomposition

    return attach


class ArrayTracer(Tracer):
    """It gives up where a type is not known, since the code that it traces goes on to ask for dtypes and ranks."""

    def apply(self, primitive: Primitive, args: Sequence[Node], keywords: tuple[str, ...] = ()) -> Node:
        result = super().apply(primitive, args, keywords)
        if result.type is ANY:
            raise Unknown(f"the type of {primitive.name} is not known")
        return result

    def term(self, node: Node) -> Term:
        return (TensorTerm if type(node.type) is Tensor else OperandTerm)(self, node)

    def trace(self, function: Decomposition, args: Sequence[Node], keywords: Sequence[str]) -> Node:
        positional, named = split_keywords(list(map(self.wrap, args)), keywords)
        outer = TRACER.set(self)
        try:
            return self.node(function(*positional, **named))
        finally:
            TRACER.reset(outer)


class OperandTerm(Term):
    """A decomposition that needs its value does not describe this call."""

    __slots__ = ()

    def _not_constant(self) -> NoReturn:
        raise Unknown(f"a constant is needed, not {describe(self.node.type)}")

    __bool__ = __index__ = _not_constant


class TensorTerm(OperandTerm):
    __slots__ = ()

    @property
    def dtype(self) -> DType:
        return dtype_of(self)

    @property
    def shape(self) -> tuple[Any, ...]:
        return shape_of(self)

    @property
    def ndim(self) -> int:
        return rank_of(self)

    def __getattr__(self, name: str) -> Any:
        if type(tensor := self.node.type) is not Tensor or (op := tensor.dialect.member(name)) is None:
            raise AttributeError(name)
        return op(self) if type(op.spelling) is Attribute else functools.partial(op, self)


def type_of(x: Any) -> Value:
    """Of a term or a constant."""
    return x.node.type if isinstance(x, Term) else World.plain_value(x)


def dtype_of(x: Any) -> DType:
    return as_tensor(type_of(x))[0]


def rank_of(x: Any) -> int:
    return len(as_tensor(type_of(x))[1])


def shape_of(x: Any) -> tuple[Any, ...]:
    """With terms for the sizes that are not constants."""
    return tuple(
        size if isinstance(size, int) else array.size(x, at) for at, size in enumerate(as_tensor(type_of(x))[1])
    )


def number_class(x: Any) -> type | None:
    """`bool`, `int`, `float` or `complex` for a Python number, and None for an array."""
    return scalar_kind(type_of(x))
