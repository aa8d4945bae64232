"""The parts of complex numbers. A real array is its own real part and its own conjugate."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.values import FALSE, FLOAT, INT, Array, Const, Value, scalar_kind
from anfer.ir.primitive import VIEW
from anfer.ir.traits import Trait
from anfer.ops.declare import attribute, differentiates, function, method, without_gradient
from anfer.ops.numpy.common.conventions import CASTS, unless_ranked, viewing
from anfer.ops.numpy.common.operands import as_array
from anfer.ops.numpy.pointwise.elementwise import elementwise, numbers
from anfer.ops.originals import np


def _part(name: str, val: Value) -> Value:
    if (kind := scalar_kind(val)) in (bool, int, float, complex):
        return Const(getattr(val.value, name)) if isinstance(val, Const) else INT if kind in (bool, int) else FLOAT
    array = as_array(val)
    return Array(None if array.dtype is None else np.zeros(0, array.dtype).real.dtype, array.shape, array.scalar)


def _conjugate(a: Value) -> Value:
    array = as_array(a)
    if array.dtype is not None and array.dtype.kind != "c":
        return Array(array.dtype, array.shape, array.scalar)
    return Array(array.dtype, array.shape, False if array.shape else None)


def _identity(g: Any, out: Any, val: Any) -> Any:
    return g


def _declare_part(name: str, *traits: Trait) -> list[Any]:
    fields: dict[str, Any] = {"effects": viewing, "raises": unless_ranked, "traits": {Trait.ELEMENTWISE, *traits}}
    rule = partial(_part, name)
    return [function(getattr(np, name), **fields)(rule), attribute(np.ndarray, name, **fields)(rule)]


for _op in _declare_part("real", Trait.REARRANGES):
    differentiates(_op)(_identity)
for _name in ("conj", "conjugate"):
    _fields: dict[str, Any] = {"shown": "conjugate", "effects": VIEW, "raises": unless_ranked, "traits": CASTS}
    _op = method(np.ndarray, _name, lambda a, out=None, /: None, **_fields)(_conjugate)
    differentiates(_op)(_identity)


@function(np.angle, raises=unless_ranked, traits={Trait.ELEMENTWISE})
def angle(z: Value, deg: Value = FALSE) -> Value:
    array = numbers(z)
    return elementwise(np.angle, Array(array.dtype, array.shape))


without_gradient("it is constant for real numbers, between its steps", [*_declare_part("imag"), angle], constant=True)
