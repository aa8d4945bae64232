"""Declaring a library of arrays. docs/lowering.md is the guide."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.lattice import dialects
from anfer.analysis.lattice.dialects import CORE, DTYPES, DType
from anfer.analysis.lattice.values import ANY, Tensor, Value, inside
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import spelling
from anfer.ir.errors import refusal
from anfer.ir.graph import Graph, Parameter
from anfer.ir.primitive import VIEW, Gradient, Primitive, stands_for
from anfer.ops.array.tracing import ArrayTracer, Decomposition
from anfer.ops.python.protocols.operators import BINARY, UNARY
from anfer.ops.python.protocols.subscripts import getitem

Declare = Callable[[Decomposition], Decomposition]


class Dialect(dialects.Dialect):
    """The arrays of a class, and what is done to them. Each operation is given by its decomposition alone.

    `type_of(array)` gives the name of its dtype and its shape. `from_numpy(elements, dtype)` makes an array, and
    `np.asarray` must take one.
    """

    __slots__ = ()

    def __init__(
        self,
        name: str,
        array_class: type,
        type_of: Callable[[Any], tuple[str, Sequence[int]]],
        from_numpy: Callable[[Any, str], Any],
    ) -> None:
        if not name.isidentifier() or name in (CORE.name, dialects.NUMPY.name):
            raise refusal("usage", f"{name!r} cannot be the name of a dialect")
        super().__init__(name, array_class, functools.partial(_own_type, type_of), from_numpy)
        dialects.BY_NAME[name] = dialects.BY_CLASS[array_class] = self

    def operator(self, symbol: str, unary: bool = False) -> Declare:
        """Such as "+" or "@", where either operand is of this dialect. "[]" is indexing."""
        if symbol == "[]":
            return self._declare(getitem.name, getitem.run, getitem.spelling, getitem)
        if (like := (UNARY if unary else BINARY).get(symbol)) is None:
            raise refusal("usage", f"{symbol!r} is not {'a unary' if unary else 'a binary'} operator")
        return self._declare(like.name, like.run, like.spelling, like)

    def method(self, name: str) -> Declare:
        return self._declare(name, getattr(self.array_class, name), spelling.Method(name))

    def attribute(self, name: str) -> Declare:
        return self._declare(name, operator.attrgetter(name), spelling.Attribute(name))

    def function(self, real: Callable[..., Any]) -> Declare:
        return self._declare(real.__name__, real, spelling.Function(real.__module__, real.__qualname__))

    def _declare(self, name: str, run: Any, written: Any, python: Primitive | None = None) -> Declare:
        def declare(decomposition: Decomposition) -> Decomposition:
            rule = functools.wraps(decomposition)(functools.partial(self._traced_type, decomposition))
            op = Primitive(name, f"{self.name}.{name}", run, rule, effects=VIEW, spelling=written)
            op.gradient = Gradient(reason=f"{self.name} is not NumPy")
            op.decomposition = lambda out, *args, **options: decomposition(*args, **options)
            self.ops[python or written] = op
            if type(written) is spelling.Function:
                stands_for(op, run)
            return decomposition

        return declare

    def _traced_type(self, decomposition: Decomposition, /, *operands: Value, **options: Value) -> Value:
        """An op's type is that of its traced decomposition, so a dialect needs no shape rules."""
        given = (*operands, *options.values())
        if any(ANY in inside(value) for value in given):
            raise Unknown("an operand is not known")
        stand_ins = [Parameter(Graph(), None, value) for value in given]
        return self._adopted(ArrayTracer().trace(decomposition, stand_ins, tuple(options)).type)

    def _adopted(self, value: Value) -> Value:
        return Tensor(value.dtype, value.shape, self) if type(value) is Tensor else value.map(self._adopted)


def _own_type(type_of: Callable[[Any], tuple[str, Sequence[int]]], real: Any) -> tuple[DType | None, tuple[int, ...]]:
    dtype, shape = type_of(real)
    return DTYPES.get(dtype), tuple(shape)
