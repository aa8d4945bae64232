"""Probability distributions and kernel density estimates."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.callbacks import double, floats, of_rank, vector

stats = kit.Library("scipy.stats")


def _over(*values: Any) -> Any:
    """An array of the shape to which the values broadcast, or a scalar."""
    return _broadcast(*[kit.outline(value) for value in values])


@kit.intrinsic
def _broadcast(*values: kit.Value) -> kit.Value:
    arrays = list(map(kit.any_array, values))
    is_complex = any(array.dtype is not None and array.dtype.kind == "c" for array in arrays)
    return kit.array(None if is_complex else np.dtype(float), kit.broadcast(*[array.shape for array in arrays]))


@kit.intrinsic
def _drawn(dtype: kit.Value, parameters: kit.Value, size: kit.Value) -> kit.Value:
    given = kit.any_array(parameters).shape
    shape = given if size is kit.NONE else kit.as_shape(size)
    if not shape or (kit.size_of(size) is None and not isinstance(size, kit.Items | kit.Const)):
        raise kit.Unknown("one sample may be a Python number")
    if given and len(given) <= len(shape):
        kit.check_fits(given, shape, "the samples")
    return kit.array(kit.as_dtype(dtype), shape)


@kit.steady
class _Distribution:
    """`count` is that of its parameters, the location and the scale included. A frozen one holds their `values`."""

    def __init__(self, count: int, dtype: type, values: Any = ()) -> None:
        self._count, self._dtype, self._values = count, dtype, values

    def __call__(self, *args: Any, **parameters: Any) -> Any:
        return _Distribution(0, self._dtype, (_over(*args, *parameters.values()),))

    def pdf(self, *args: Any, **parameters: Any) -> Any:
        return _over(*args, *parameters.values(), *self._values)

    logpdf = pmf = logpmf = cdf = logcdf = sf = logsf = ppf = isf = mean = median = var = std = pdf

    def interval(self, *args: Any, **parameters: Any) -> Any:
        return self.pdf(*args, **parameters), self.pdf(*args, **parameters)

    def rvs(self, *args: Any, size: Any = None, random_state: Any = None, **parameters: Any) -> Any:
        size = args[self._count] if len(args) > self._count else size
        each = _over(*args[: self._count], *parameters.values(), *self._values)
        if size is None and kit.has_rank(each) and each.ndim == 0:
            return kit.some_number() if self._dtype is float else kit.unknown()
        return _drawn(self._dtype, each, size)

    def fit(self, data: Any, *guesses: Any, **options: Any) -> Any:
        """A parameter that is held fixed comes back as it was given."""
        kit.read(options)
        return tuple([kit.unknown() if options else _estimate(data) for _ in range(self._count)])


def _estimate(data: Any) -> Any:
    return kit.unknown() if double(kit.outline(data)) is None else kit.some_number()


for _shapes, _names in enumerate(
    (
        "norm uniform expon cauchy laplace logistic rayleigh maxwell gumbel_r gumbel_l halfnorm",
        "t chi2 chi gamma lognorm weibull_min pareto skewnorm triang invgamma genextreme genpareto powerlaw rice",
        "beta f truncnorm loguniform",
    )
):
    stats.members |= dict.fromkeys(_names.split(), _Distribution(_shapes + 2, float))
for _shapes, _names in enumerate(("poisson bernoulli geom", "binom nbinom randint", "hypergeom"), 1):
    stats.members |= dict.fromkeys(_names.split(), _Distribution(_shapes + 1, int))


class _Normal:
    def __init__(self, mean: Any, cov: Any) -> None:
        cov = kit.outline(cov)
        self.dim = (len(cov) if cov.ndim else 1) if mean is None else kit.outline(mean).size
        if kit.has_rank(cov) and cov.ndim and self.dim != 1:
            vector(0 if mean is None else mean, "the mean")
            for size in cov.shape:
                kit.need_equal(size, self.dim, "cov has a size {}, but the mean has {} values")

    def pdf(self, x: Any) -> Any:
        x = np.atleast_1d(kit.outline(x))
        points = x[:, None] if x.ndim == 1 and self.dim == 1 else x
        if points.shape[-1] != 1:
            kit.need_equal(points.shape[-1], self.dim, "the points have {} coordinates, but the mean has {}")
        return np.squeeze(floats(*points.shape[:-1]))[()]

    logpdf = pdf

    def rvs(self, size: Any = 1, random_state: Any = None) -> Any:
        return np.squeeze(floats(*np.empty(size).shape, self.dim))[()]


@kit.steady
class _MultivariateNormal:
    def __call__(self, mean: Any = None, cov: Any = 1, allow_singular: Any = False, seed: Any = None) -> Any:
        return _Normal(mean, cov)

    def pdf(self, x: Any, mean: Any = None, cov: Any = 1, allow_singular: Any = False) -> Any:
        return _Normal(mean, cov).pdf(x)

    logpdf = pdf

    def rvs(self, mean: Any = None, cov: Any = 1, size: Any = 1, random_state: Any = None) -> Any:
        return _Normal(mean, cov).rvs(size)


stats.members["multivariate_normal"] = _MultivariateNormal()


def _columns(points: Any) -> Any:
    return of_rank(np.atleast_2d(kit.outline(points)), 2, "the points", ValueError)


@stats.code()
class gaussian_kde:
    def __init__(self, dataset: Any, bw_method: Any = None, weights: Any = None) -> None:
        self.d, self.n = _columns(dataset).shape
        if self.d > self.n:
            kit.fail(ValueError, "the data have {} dimensions and {} points, which are its columns", self.d, self.n)
        self.set_bandwidth(bw_method)

    def set_bandwidth(self, bw_method: Any = None) -> None:
        if callable(bw_method):
            kit.unknown(bw_method, self)

    def evaluate(self, points: Any) -> Any:
        rows, count = _columns(points).shape
        if rows != self.d and rows == 1 and count == self.d:
            return floats(1)
        kit.need_equal(rows, self.d, "the points have {} dimensions, but the data have {}")
        return floats(count)

    __call__ = pdf = logpdf = evaluate

    def resample(self, size: Any = None, seed: Any = None) -> Any:
        return floats(self.d, size)
