"""Declaring a library of arrays. docs/lowering.md is the guide."""

import functools
import keyword
import operator
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import dialects
from anfer.analysis.lattice.dialects import CORE, DTYPES, DType
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import ANY, Array, Tensor, Value, inside, is_constant
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.rules import misfit
from anfer.ir import spelling
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Graph, Node, Parameter, reachable
from anfer.ir.language import OPS
from anfer.ir.primitive import EVERY, Effects, Gradient, Primitive, stands_for
from anfer.ir.traits import Trait
from anfer.ops import array
from anfer.ops.array.tracing import ArrayTracer, Decomposition
from anfer.ops.contracts import failure_of
from anfer.ops.originals import np
from anfer.ops.python.protocols.operators import BINARY, UNARY
from anfer.ops.python.protocols.subscripts import getitem

Declare = Callable[[Decomposition], Decomposition]
_INHERITED = frozenset({Trait.CONTRACTION, Trait.TUPLE_OR_ITEMS})  # from the op that has the same spelling
_COMPUTING = frozenset({Trait.ELEMENTWISE, Trait.REDUCTION})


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
        if not name.isidentifier() or keyword.iskeyword(name) or name in (CORE.name, dialects.NUMPY.name):
            raise refusal("usage", f"{name!r} cannot be the name of a dialect")
        if not isinstance(array_class, type) or array_class is np.ndarray:
            raise refusal("usage", f"a dialect needs the class of a library's own arrays, not {array_class!r}")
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
        if not hasattr(self.array_class, name):
            raise refusal("usage", f"the arrays of {self.name} have no method {name!r}")
        return self._declare(name, getattr(self.array_class, name), spelling.Method(name))

    def attribute(self, name: str) -> Declare:
        return self._declare(name, operator.attrgetter(name), spelling.Attribute(name))

    def function(self, real: Callable[..., Any]) -> Declare:
        return self._declare(real.__name__, real, spelling.Function(real.__module__, real.__qualname__))

    def _declare(self, name: str, run: Any, written: Any, python: Primitive | None = None) -> Declare:
        def declare(decomposition: Decomposition) -> Decomposition:
            rule = functools.wraps(decomposition)(functools.partial(self._traced_type, decomposition))
            op = Primitive(name, f"{self.name}.{name}", run, rule, spelling=written)
            generic = python or OPS.array_member(name) or OPS.dialect_member(name)
            op.overloads = generic if generic and generic.spelling == written else None
            op.traits = {Trait.DIALECT, *(_INHERITED & op.overloads.traits if op.overloads else ())}
            op.effects = functools.partial(_effects, decomposition)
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
        stand_ins = [Parameter(Graph(), None, _without_numpy(value)) for value in given]
        try:
            return self._adopted(ArrayTracer().trace(decomposition, stand_ins, tuple(options)).type)
        except (Fault, Unknown, AnferError):
            raise
        except Exception as error:
            if misfit(decomposition, operands, options):
                raise  # the engine tells a wrong call from one that is not described
            listed = ", ".join(map(describe, given))
            raise failure_of(f"a decomposition of {self.name}, given ({listed}),", error, decomposition) from error

    def _adopted(self, value: Value) -> Value:
        return Tensor(value.dtype, value.shape, self) if type(value) is Tensor else value.map(self._adopted)


def _effects(decomposition: Decomposition, arguments: ArgumentTypes) -> Effects:
    """What a decomposition computes is a new array. What it only casts or rearranges may be a view of an operand."""
    stand_ins = [Parameter(Graph(), None, _without_numpy(value)) for value in arguments.values]
    keywords = [name for name, at in arguments.positions.items() if at >= arguments.count]
    try:
        result = ArrayTracer().trace(decomposition, stand_ins, keywords)
    except Exception:  # as for a union, whose members were traced one by one
        return Effects(aliases=EVERY)
    sources = reachable([result], _viewed)
    return Effects(aliases=tuple(at for at, each in enumerate(stand_ins) if each in sources))


def _viewed(node: Node) -> Sequence[Node]:
    if type(node) is not Apply or node.primitive in (array.size, array.matmul):
        return ()
    may_be_operand = node.primitive in (array.cast, array.real, array.imag)
    return node.args if may_be_operand or _COMPUTING.isdisjoint(node.primitive.traits) else ()


def _without_numpy(value: Value) -> Value:
    """A decomposition sees one of NumPy's arrays as a core array, as it does when a program is lowered."""
    if type(value) is Array and not is_constant(value):
        return Tensor(value.element, value.shape)
    return value.map(_without_numpy)


def _own_type(type_of: Callable[[Any], tuple[str, Sequence[int]]], real: Any) -> tuple[DType | None, tuple[int, ...]]:
    dtype, shape = type_of(real)
    return DTYPES.get(dtype), tuple(shape)
