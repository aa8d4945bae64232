import numpy as np

from anfer.ops.numpy.pointwise.dtypes import LIMITS
from tests.ops.oracle import call


def together(count, kinds="biufc"):
    def generate(d):
        shape = d.shape()
        return call(*[d.operand(d.partner(shape), kinds=kinds) for _ in range(count)])

    return generate


def where(d):
    real = together(3)(d)
    if not d.smooth and d.chance(0.2):
        return call(real.args[0]).loosely()
    return call(np.asarray(real.args[0]).real > 0, *real.args[1:])


def clip(d):
    a, low, high = together(3, "iuf")(d).args
    if not d.smooth and d.chance(0.2):
        return call(np.asarray(a), 0, 1, out=d.array(np.shape(a), kinds="if"))
    return call(np.asarray(a), *d.pick((low, high), (low, None), (None, high), (-1, 1)))


def select(d):
    a, b, c = together(3, "iuf")(d).args
    return call(
        [np.asarray(a) > 1, np.asarray(b) > 0], d.pick([b, c], [b, c], [a]), **d.some(default=d.pick(1.5, a))
    ).loosely(not d.smooth and any(np.asarray(each).dtype.kind == "u" for each in (a, b, c)))


def interp(d):
    knots = np.sort(d.array((d.integer(1, 4),), float))
    heights = d.array((len(knots) + d.chance(0.1),))
    return call(d.operand(kinds="if"), knots, heights, **d.some(left=0.5))


def receiver(d):
    array = d.array()
    return d.pick(array, array[()])


def astype(d):
    return call(receiver(d), d.pick(d.dtype(), float, np.float32, "int16"), **d.some(copy=False))


def astype_method(d):
    real = astype(d)
    return call(*real.args, **real.kwargs, **d.some(casting="same_kind"))


def conversion(d):
    if d.chance(0.7):
        return call(d.operand(kinds="biuf"))
    return d.pick(call(), call(300), call(-1), call("12"), call("x"), call(1j), call(None), call([1.0, 2.0]))


def kind(d):
    return d.pick(d.dtype(), d.dtype().type, float, int, "float32")


def rounding(d):
    return call(receiver(d), **d.some(decimals=d.integer(-1, 2)))


ONE_OPERAND = "fix i0 sinc real imag angle iscomplex isreal isposinf isneginf iscomplexobj isrealobj"
CASES = {
    **{f"numpy.{name}": together(1) for name in ONE_OPERAND.split()},
    **{f"numpy.{name}": together(2) for name in ("isclose", "allclose", "array_equal", "array_equiv")},
    **{f"ndarray.{name}": lambda d: call(receiver(d)) for name in ("real", "imag", "conj", "conjugate")},
    **{f"numpy.{np.dtype(code).type.__name__}": conversion for code in "?bBhHiIlLqQefdFD"},
    **{f"numpy.{name}": lambda d: call(kind(d), kind(d)) for name in ("promote_types", "can_cast")},
    **{f"numpy.{name}": lambda d: call(kind(d)) for name in ("dtype", "finfo", "iinfo")},
    **{f"finfo.{name}": lambda d: call(np.finfo(d.dtype("fc"))) for name in LIMITS[np.finfo].split()},
    **{f"iinfo.{name}": lambda d: call(np.iinfo(d.dtype("iu"))) for name in LIMITS[np.iinfo].split()},
    "numpy.where": where,
    "numpy.clip": clip,
    "ndarray.clip": clip,
    "numpy.round": rounding,
    "numpy.around": rounding,
    "ndarray.round": rounding,
    "numpy.nan_to_num": lambda d: call(d.array(), **d.some(copy=False, nan=1.0)),
    "numpy.select": select,
    "numpy.interp": interp,
    "numpy.isscalar": lambda d: call(d.pick(d.operand(), None, "a", [1])),
    "numpy.astype": astype,
    "ndarray.astype": astype_method,
    "numpy.result_type": lambda d: call(d.operand(), d.pick(kind(d), d.operand())),
    "numpy.min_scalar_type": lambda d: call(d.pick(3, -300, 2.5)),
    "numpy.issubdtype": lambda d: call(kind(d), d.pick(np.floating, np.integer, np.number)),
    "numpy.isdtype": lambda d: call(d.dtype(), d.pick("real floating", "integral")),
}
