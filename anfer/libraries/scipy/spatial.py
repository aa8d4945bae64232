"""scipy.spatial."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.arguments import of_rank
from anfer.libraries.scipy.callbacks import floats, ranked, some_count

spatial, distance = kit.Library("scipy.spatial"), kit.Library("scipy.spatial.distance")
_EUCLIDEAN = kit.Const("euclidean")


def _points(value: kit.Value, what: str, metric: kit.Value, options: dict[str, kit.Value]) -> tuple[kit.Size, ...]:
    if kit.scalar_kind(metric) is not str or options.keys() - {"p", "V", "VI"}:
        raise kit.Unknown("this metric is not described")
    return of_rank(value, 2, what)


def _distances(shape: kit.Shape, *values: kit.Value) -> kit.Value:
    """Extended precision, which an array of unknown dtype may have, is kept."""
    is_known = all(kit.any_array(value).dtype is not None for value in values)
    return kit.array(np.dtype(float) if is_known else None, shape)


@distance.rule()
def cdist(XA: kit.Value, XB: kit.Value, metric: kit.Value = _EUCLIDEAN, **options: kit.Value) -> kit.Value:
    (n, a), (m, b) = _points(XA, "XA", metric, options), _points(XB, "XB", metric, options)
    kit.same_size(a, b, f"XA and XB must have the same number of columns, not {a} and {b}")
    return _distances((n, m), XA, XB)


@distance.rule()
def pdist(X: kit.Value, metric: kit.Value = _EUCLIDEAN, **options: kit.Value) -> kit.Value:
    count, _ = _points(X, "X", metric, options)
    return _distances((count * (count - 1) // 2,), X)


def observations(pairs: kit.Size) -> kit.Size:
    """How many points have so many pairs."""
    if not isinstance(pairs, int):
        return kit.UNKNOWN
    count = round((1 + (1 + 8 * pairs) ** 0.5) / 2)
    if count * (count - 1) // 2 != pairs:
        raise kit.Fault(ValueError, "shape", f"{pairs} distances are not those of all pairs of some points")
    return int(count)


@distance.rule()
def squareform(X: kit.Value, *, checks: kit.Value = kit.TRUE) -> kit.Value:
    x = kit.any_array(X)
    if not x.shape:
        raise kit.Unknown("the rank is not known")
    kit.need_rank(x, 1, "squareform", 2)
    if len(x.shape) == 1:
        return kit.array(x.dtype, (observations(x.shape[0]),) * 2)
    count = kit.same_size(x.shape[0], x.shape[1], f"the matrix must be square, not {kit.show_shape(x.shape)}")
    return kit.array(x.dtype, (count * (count - 1) // 2,))


def _metric(name: str) -> None:
    def measure(u: Any, v: Any, *args: Any, **options: Any) -> Any:
        u, v = ranked(u, 1, "u"), ranked(v, 1, "v")
        np.broadcast_arrays(u, v)
        return kit.unknown()

    measure.__name__ = name
    distance.code()(measure)


for _name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "mahalanobis"):
    _metric(_name)


@spatial.code()
def distance_matrix(x: Any, y: Any, p: Any = 2) -> Any:
    return cdist(kit.outline(x), kit.outline(y))


class _Tree:
    def __init__(self, data: Any, leafsize: Any = 10, **options: Any) -> None:
        self.n, self.m = ranked(data, 2, "the data").shape
        self.data = floats(self.n, self.m)

    def _each(self, x: Any) -> Any:
        shape = kit.outline(x).shape
        kit.need_equal(shape[-1], self.m, "the points have {} coordinates, but the tree has {}")
        return shape[:-1]

    def query(self, x: Any, k: Any = 1, **options: Any) -> Any:
        nearest = (len(k),) if isinstance(k, (list, tuple)) else () if k == 1 else (k,)
        shape = *self._each(x), *nearest
        return (floats(*shape), kit.some_array(np.intp, shape)) if shape else (kit.some_number(), kit.unknown())

    def query_ball_point(self, x: Any, r: Any, **options: Any) -> Any:
        self._each(x)
        return kit.unknown()

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()


class _Qhull:
    def __init__(self, points: Any, *, qhull_options: Any = None) -> None:
        self.points = floats(*ranked(points, 2, "the points").shape)
        self._build(self.points.shape[1])

    def _build(self, dimensions: Any) -> None:
        self.vertices = floats(None, dimensions)

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()


for _name, _parent in (("KDTree", _Tree), ("cKDTree", _Tree), ("Voronoi", _Qhull)):
    spatial.code()(type(_name, (_parent,), {}))


@spatial.code()
class ConvexHull(_Qhull):
    def _build(self, dimensions: Any) -> None:
        facets = some_count()
        self.vertices, self.equations = kit.some_array(np.intc, (None,)), floats(facets, dimensions + 1)
        self.simplices = self.neighbors = kit.some_array(np.intc, (facets, dimensions))


@spatial.code()
class Delaunay(_Qhull):
    def _build(self, dimensions: Any) -> None:
        self.simplices = self.neighbors = kit.some_array(np.intc, (some_count(), dimensions + 1))
