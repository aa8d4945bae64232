"""Questions about arrays that are not ufuncs."""

from collections.abc import Sequence

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    BOOL,
    FALSE,
    FLOAT,
    NONE,
    Array,
    Const,
    Items,
    Many,
    Record,
    Table,
    Value,
    boolean,
    scalar_kind,
)
from anfer.ir.primitive import METADATA, Primitive, never
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import broadcast
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.basic.ufuncs import B8
from anfer.ops.numpy.common.conventions import unless_ranked
from anfer.ops.numpy.common.operands import as_array, check_not_foreign, result
from anfer.ops.numpy.common.outputs import Real, into, writes_out
from anfer.ops.numpy.pointwise.elementwise import elementwise, numbers, unless_broadcast
from anfer.ops.originals import np


@function(np.isclose, raises=unless_broadcast, traits={Trait.ELEMENTWISE})
def isclose(a: Value, b: Value, rtol: Value = FLOAT, atol: Value = FLOAT, equal_nan: Value = FALSE) -> Array:
    return result(B8, broadcast(*[as_array(operand).shape for operand in (a, b, rtol, atol)]))


@function(np.allclose, raises=unless_broadcast)
def allclose(a: Value, b: Value, rtol: Value = FLOAT, atol: Value = FLOAT, equal_nan: Value = FALSE) -> Value:
    check_not_foreign(a, b, rtol, atol)
    broadcast(*[operand.shape for operand in (a, b, rtol, atol) if isinstance(operand, Array)])
    return BOOL


def _unless_arrays(operands: Sequence[Value]) -> bool:
    return not all(isinstance(operand, Array) and operand.dtype is not None for operand in operands)


@function(np.array_equal, raises=_unless_arrays)
def array_equal(a1: Value, a2: Value, equal_nan: Value = FALSE) -> Value:
    check_not_foreign(a1, a2)
    if isinstance(a1, Array) and isinstance(a2, Array) and a1.shape is not None and a2.shape is not None:
        differ = len(a1.shape) != len(a2.shape) or False in map(sizes.equal, a1.shape, a2.shape)
        return FALSE if differ else BOOL
    return BOOL


@function(np.array_equiv, raises=_unless_arrays)
def array_equiv(a1: Value, a2: Value) -> Value:
    check_not_foreign(a1, a2)
    return BOOL


def _infinite(real: Real) -> Primitive:
    def rule(x: Value, out: Value = NONE) -> Value:
        return into(out, result(B8, elementwise(real, numbers(x)).shape))

    return function(real, effects=writes_out, raises=unless_ranked, traits={Trait.ELEMENTWISE})(rule)


@function(np.iscomplex, raises=unless_ranked, traits={Trait.ELEMENTWISE})
def iscomplex(x: Value) -> Value:
    return result(B8, as_array(x).shape)


@function(np.isreal, raises=unless_ranked, traits={Trait.ELEMENTWISE})
def isreal(x: Value) -> Value:
    typed = result(B8, as_array(x).shape)
    return join(BOOL, typed) if scalar_kind(x) else typed


def _of_kind(real: Real, wanted: bool) -> Primitive:
    def rule(x: Value) -> Value:
        dtype = as_array(x).dtype
        return BOOL if dtype is None else boolean((dtype.kind == "c") == wanted)

    return function(real, raises=unless_ranked)(rule)


@function(np.isscalar, effects=METADATA, raises=never)
def isscalar(element: Value) -> Value:
    if isinstance(element, Array):
        return boolean(False if element.shape else element.scalar)
    if isinstance(element, Const):
        return boolean(np.isscalar(element.value))
    return boolean(True if scalar_kind(element) else False if type(element) in (Items, Many, Record, Table) else None)


without_gradient(
    "its result is a truth value",
    [
        *(isclose, allclose, array_equal, array_equiv, iscomplex, isreal, isscalar),
        *map(_infinite, (np.isposinf, np.isneginf)),
        *map(_of_kind, (np.iscomplexobj, np.isrealobj), (True, False)),
    ],
    constant=True,
)
