"""Terms: stand-ins for nodes, on which ordinary Python and NumPy code builds applications instead of computing.

Patterns, replacements and gradient rules are all written this way. A `Tracer` decides what an application becomes.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from anfer.analysis.entry import resolve
from anfer.analysis.lattice.values import Array, Items, Tensor, concrete, is_constant
from anfer.analysis.world import World
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY, Primitive, primitive_for
from anfer.ir.source import NOWHERE, Span
from anfer.ir.spelling import Attribute
from anfer.ir.traits import Trait

T = TypeVar("T")

_REFLECTED = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
_STATIC = frozenset({Trait.MEASURES, Trait.SUBSCRIPT})  # traced code sees such a result itself, if it is known
_PLAIN = ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "invert", "getitem")


def with_in_place_operators(cls: type[T]) -> type[T]:
    """Make `a += b` an application of its own. Without this it means `a = a + b`."""
    for name in _REFLECTED:
        setattr(cls, f"__i{name}__", _operator(f"i{name}"))
    return cls


class Operand:
    """Turns operators and NumPy's dispatch into calls of `__anfer_apply__`."""

    __slots__ = ()

    def __anfer_apply__(self, primitive: Primitive, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        primitive = declared(ufunc)
        if method != "__call__":
            primitive = BY_KEY.find(f"{primitive.key}.{method}") or declared(getattr(ufunc, method))
        return self.__anfer_apply__(primitive, args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        return self.__anfer_apply__(declared(function), args, kwargs)

    def __abs__(self) -> Any:
        return self.__anfer_apply__(declared(abs), (self,), {})

    def __bool__(self) -> bool:
        raise refusal("usage", "the truth of a traced value is not known while the code is being built")

    __hash__ = object.__hash__


def declared(function: Any) -> Primitive:
    if found := primitive_for(function):
        return found
    raise refusal("usage", f"{getattr(function, '__name__', function)} is not a primitive")


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    run = getattr(operator, f"__{name}__")
    primitive = functools.cache(lambda: declared(run))  # it may not be declared yet

    def method(self: Operand, *others: Any) -> Any:
        return self.__anfer_apply__(primitive(), (*others, self) if reflected else (self, *others), {})

    return method


for _name in (*_REFLECTED, *_PLAIN):
    setattr(Operand, f"__{_name}__", _operator(_name))
for _name in _REFLECTED:
    setattr(Operand, f"__r{_name}__", _operator(_name, reflected=True))


class Tracer:
    """Collects typed applications in `emitted`. Their use lists and their graph are for the caller to set."""

    def __init__(self, span: Span = NOWHERE) -> None:
        self.span = span
        self.emitted: list[Apply] = []

    def apply(self, primitive: Primitive, args: Sequence[Node], keywords: tuple[str, ...] = ()) -> Node:
        """Raises `Fault` if the application must fail."""
        nodes, result = resolve(primitive, args, keywords, self.span)
        self.emitted += nodes
        return result

    def node(self, value: Any) -> Node:
        """The node for a term, a constant, or a tuple, list or slice of them."""
        if isinstance(value, Term):
            return value.node
        if isinstance(value, Node):
            return value
        if type(value) in (tuple, list, slice):
            parts = list(map(self.node, (value.start, value.stop, value.step) if type(value) is slice else value))
            if type(value) is list:
                return self.apply(core.passing_list, parts)
            if not all(type(part) is Constant and is_constant(part.type) for part in parts):
                return self.apply(core.make_tuple if type(value) is tuple else OPS.make_slice, parts)
            real = [concrete(part.type) for part in parts]
            value = tuple(real) if type(value) is tuple else slice(*real)
        return Constant(value, World.plain_value(value))

    def term(self, node: Node) -> Term:
        return Term(self, node)

    def wrap(self, node: Node) -> Any:
        """What traced code sees of a node: its value if that is known, and otherwise a term."""
        return concrete(node.type) if is_constant(node.type) else self.term(node)


class Term(Operand):
    __slots__ = ("node", "tracer")

    def __init__(self, tracer: Tracer, node: Node) -> None:
        self.tracer, self.node = tracer, node

    def __anfer_apply__(self, primitive: Primitive, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        tracer, operands = self.tracer, []
        for arg in (*args, *kwargs.values()) if kwargs else args:
            operands.append(arg.node if isinstance(arg, Term) else tracer.node(arg))
        result = tracer.apply(primitive, operands, tuple(kwargs))
        return tracer.term(result) if _STATIC.isdisjoint(primitive.traits) else tracer.wrap(result)

    @property
    def shape(self) -> Any:
        """A tuple, with terms for the sizes that are not constants. A term if even the rank is unknown."""
        shape = self.__getattr__("shape")
        return tuple(shape) if isinstance(shape, Term) and isinstance(shape.node.type, Items) else shape

    def __getattr__(self, name: str) -> Any:
        value = self.node.type
        member = (type(value) is Tensor and value.dialect.member(name)) or OPS.array_member(name)
        if member is None or name.startswith("__"):
            raise AttributeError(name)
        if Trait.MEASURES in member.traits and member.synonym and not isinstance(value, Array):
            return self.__anfer_apply__(member.synonym.op, (self,), {})  # the function also takes numbers and lists
        if type(member.spelling) is Attribute:
            return self.__anfer_apply__(member, (self,), {})
        return lambda *args, **kwargs: self.__anfer_apply__(member, (self, *args), kwargs)

    def __len__(self) -> int:
        value = self.node.type
        length = len(value.items) if isinstance(value, Items) else (getattr(value, "shape", None) or [None])[0]
        if not isinstance(length, int):
            raise TypeError(f"the length of {value} is not known")
        return length

    def __iter__(self) -> Any:
        return iter([self[i] for i in range(len(self))])  # type: ignore[index]

    def __repr__(self) -> str:
        return f"Term({self.node.type})"
