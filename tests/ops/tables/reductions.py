import numpy as np

from anfer.ir.primitive import BY_KEY
from anfer.ops.numpy.basic.ufuncs import UFUNCS
from tests.ops.oracle import call


def axes(d, a):
    return d.pick(None, d.axis(a), d.axis(a), (d.axis(a), d.axis(a)), (d.axis(a),))


def reducing(*options, one_axis=False, kinds="biufc"):
    def generate(d):
        a = d.array(kinds=kinds)
        available = {
            "dtype": d.dtype("fc"),
            "keepdims": d.chance(0.8),
            "initial": 1,
            "ddof": d.integer(0, 1),
            "where": d.array(d.partner(a.shape), bool),
        }
        chosen = {name: available[name] for name in options if d.chance(0.3)}
        axis = d.pick(None, d.axis(a)) if one_axis else axes(d, a)
        if "out" not in chosen and "dtype" in options and not d.smooth and d.chance(0.1):
            return call(a, out=np.zeros(a.shape[1:], complex), axis=0).loosely()
        real = d.pick(call(a, **chosen), call(a, axis, **chosen), call(a, axis=axis, **chosen))
        return real.loosely(a.ndim == 0 and axis is not None)

    return generate


def or_listed(generate):
    """A function, unlike a method, also takes shapes, lists and numbers."""

    def listed(d):
        if d.chance(0.85):
            return generate(d)
        return call(d.pick(d.shape(2), [d.array((2,), float), d.array((2,), float)], 2.5))

    return listed


def scanning(d):
    a = d.array()
    return call(a, **d.some(axis=d.axis(a), dtype=d.dtype("fc")))


def standard_scanning(d):
    a = d.array()
    return call(a, **d.some(axis=d.axis(a), include_initial=True)).loosely(a.ndim == 0)


def averaging(d):
    a = d.array(rank=d.integer(1, 3), kinds="iuf")
    axis = d.pick(None, d.axis(a))
    shape = a.shape if axis is None or d.chance() else (a.shape[axis % a.ndim] + d.chance(0.1),)
    options = d.some(weights=abs(d.array(shape, kinds="if")) + 1, returned=True, keepdims=True)
    return call(a, axis, **options).loosely(a.size == 0)


def median(d):
    a = d.array(kinds="iuf")
    options = d.some(axis=axes(d, a), keepdims=True)
    if not d.smooth:
        options |= d.some(overwrite_input=True)
    return call(a, **options).loosely(a.size == 0 or a.ndim == 0)


def quantile(d):
    real = median(d)
    q = d.pick(0.3, 1, [0.2, 0.9], d.rng.uniform(size=(2, 1)), np.float32(0.5), 0.7 if d.smooth else 101)
    options = {} if d.smooth else d.some(method=d.pick("nearest", "midpoint"))
    return call(real.args[0], q, **real.kwargs, **options).loosely(real.loose)


def tracing(d):
    a = d.array(rank=d.pick(1, 2, 2, 3, 4))
    return call(a, **d.some(offset=d.integer(-2, 2), axis1=d.axis(a), axis2=d.axis(a)))


def differencing(d):
    a = d.array()
    axis = d.axis(a)
    shape = tuple(2 if at == axis % max(a.ndim, 1) else size for at, size in enumerate(a.shape))
    ends = d.some(prepend=d.operand(d.pick((), shape)), append=d.operand(d.pick((), shape)))
    return call(a, d.pick(0, 1, 1, 2, 3), axis, **ends)


def gradient(d):
    f = d.array(tuple(d.integer(1, 6) for _ in range(d.integer(1, 2))), kinds="iuf")
    axis = d.integer(-f.ndim, f.ndim - 1)
    grid = np.cumsum(d.rng.uniform(0.5, 1, f.shape[axis] + d.chance(0.1)))
    order = d.some(edge_order=2)
    return d.pick(call(f, **order), call(f, 0.5, **order), call(f, grid, axis=axis, **order), call(f, 0.5, 2.0))


def trapezoid(d):
    y = d.array(rank=d.integer(1, 3), kinds="iuf")
    axis = d.axis(y)
    grid = d.array(d.pick(y.shape, (y.shape[axis % y.ndim],)), kinds="if")
    return d.pick(call(y), call(y, dx=0.5, axis=axis), call(y, grid, axis=axis))


def recurrence(d):
    terms = d.array(rank=d.integer(1, 3), dtype=float)
    return call(terms, d.array(terms.shape, float), d.integer(-terms.ndim, terms.ndim - 1))


def method_of(ufunc, name):
    def generate(d):
        kinds = "f" if d.smooth else d.pick("biu", "biufc")
        a = d.array(rank=d.pick(0, 1, 1, 2, 2, 3), kinds=kinds)
        if name == "outer":
            real = call(a, d.operand(kinds="i" if ufunc is np.ldexp else kinds))
        elif name == "at":
            a = d.array((4, 2), kinds=kinds)
            operands = [d.array(d.pick((), (3, 2), (2,), (3,)), kinds=kinds)] * (ufunc.nin - 1)
            real = call(a, d.pick(np.array([0, 3, 0]), [1, 1, 2]), *operands)
        elif name == "reduceat":
            real = call(a, d.pick([0], [0, 1, 0], [1, 2]), **d.some(axis=d.axis(a)))
        elif name == "accumulate":
            real = call(a, **d.some(axis=d.axis(a)))
        else:
            real = call(a, **d.some(axis=axes(d, a), keepdims=True))
        return real.loosely(a.ndim == 0 or ufunc in (np.power, np.ldexp))

    return generate


TOTAL, EXTREME = ("dtype", "keepdims", "initial", "where"), ("keepdims", "initial", "where")
FAMILIES = {
    "sum prod nansum nanprod": reducing(*TOTAL),
    "mean nanmean": reducing("dtype", "keepdims", "where"),
    "var std nanvar nanstd": reducing("dtype", "keepdims", "ddof", "where"),
    "min max amin amax nanmin nanmax": reducing(*EXTREME),
    "ptp count_nonzero": reducing("keepdims"),
    "any all": reducing("keepdims", "where"),
    "argmin argmax nanargmin nanargmax": reducing("keepdims", one_axis=True),
    "cumsum cumprod nancumsum nancumprod": scanning,
    "trace": tracing,
}
CASES = {
    **{f"numpy.{name}": or_listed(each) for names, each in FAMILIES.items() for name in names.split()},
    **{f"ndarray.{name}": each for names, each in FAMILIES.items() for name in names.split()},
    **{f"numpy.cumulative_{name}": standard_scanning for name in ("sum", "prod")},
    **{f"numpy.{name}": median for name in ("median", "nanmedian")},
    **{f"numpy.{name}": quantile for name in ("quantile", "percentile", "nanquantile", "nanpercentile")},
    **{
        f"{op.key}.{name}": method_of(ufunc, name)
        for ufunc, op in UFUNCS.items()
        for name in ("reduce", "accumulate", "reduceat", "outer", "at")
    },
    "numpy.average": averaging,
    "numpy.diff": differencing,
    "numpy.ediff1d": lambda d: call(d.array(kinds="bf"), **d.some(to_begin=[1, 2], to_end=1)),
    "numpy.gradient": gradient,
    "numpy.trapezoid": trapezoid,
    "anfer.recurrence": recurrence,
    "anfer.ranks": lambda d: call(d.array(rank=3, dtype=float), d.pick((0,), (0, 2), (0, 1, 2))),
}
CASES = {key: generate for key, generate in CASES.items() if key in BY_KEY}
