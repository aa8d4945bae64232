"""Statistics along an axis."""

import numpy as np

from anfer import kit
from anfer.libraries.scipy.arguments import ZERO

stats = kit.Library("scipy.stats")
# Options that change neither the shape nor the dtype.
_NEUTRAL = frozenset({"bias", "fisher", "ddof", "nan_policy", "rng", "scale"})


def _sample(a: kit.Value, options: dict[str, kit.Value]) -> kit.Array:
    x = kit.as_array(a)
    if not x.shape or options.keys() - _NEUTRAL or not all(map(kit.scalar_kind, options.values())):
        raise kit.Unknown("this form is not described")
    is_wide = x.dtype is not None and x.dtype in (np.float64, np.int64)
    return kit.Array(np.dtype(float) if is_wide else None, x.shape)


def _reduction(name: str, default: kit.Value = ZERO) -> None:
    @stats.rule(name, converts=False)
    def reduce(a: kit.Value, axis: kit.Value = default, **options: kit.Value) -> kit.Value:
        return kit.numpy_type(np.mean, _sample(a, options), axis)


for _name in ("skew", "kurtosis", "sem", "gmean", "hmean", "variation", "median_abs_deviation"):
    _reduction(_name)
_reduction("iqr", kit.NONE)


@stats.rule(converts=False)
def zscore(a: kit.Value, axis: kit.Value = ZERO, **options: kit.Value) -> kit.Value:
    x = _sample(a, options)
    kit.numpy_type(np.mean, x, axis)
    return x


@stats.rule(converts=False)
def rankdata(a: kit.Value, method: kit.Value = kit.NONE, *, axis: kit.Value = kit.NONE) -> kit.Value:
    """Its dtype depends on the method and on the version."""
    x = _sample(a, {})
    shape = x.shape or ()
    if axis is not kit.NONE and kit.size_of(axis) is None:
        raise kit.Unknown("the axis may be None")
    return kit.array(x.dtype if method is kit.NONE else None, (kit.product(shape),) if axis is kit.NONE else shape)


@stats.rule(converts=False)
def entropy(pk: kit.Value, qk: kit.Value = kit.NONE, base: kit.Value = kit.NONE, axis: kit.Value = ZERO) -> kit.Value:
    terms = [_sample(each, {}) for each in (pk, qk) if each is not kit.NONE]
    return kit.numpy_type(np.mean, kit.Array(kit.promoted(*terms), kit.broadcast(*[x.shape for x in terms])), axis)
