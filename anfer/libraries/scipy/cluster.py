"""scipy.cluster."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.callbacks import double, floats, like, ranked
from anfer.libraries.scipy.spatial import observations

quantization, hierarchy = kit.Library("scipy.cluster.vq"), kit.Library("scipy.cluster.hierarchy")


def _features(value: Any) -> Any:
    """A vector has one feature."""
    array = kit.outline(value)
    return array if array.ndim == 1 else ranked(array, 2, "the observations")


@quantization.code()
def whiten(obs: Any, check_finite: Any = True) -> Any:
    return like(kit.outline(obs))


@quantization.code()
def vq(obs: Any, code_book: Any, check_finite: Any = True) -> Any:
    obs, codes = _features(obs), _features(code_book)
    kit.need_equal(obs.ndim, codes.ndim, "the observations have {} axes, but the code book has {}")
    if obs.ndim == 2:
        kit.need_equal(obs.shape[1], codes.shape[1], "the observations have {} features, but the codes have {}")
    return kit.some_array(None, (len(obs),)), kit.some_array(double(obs, codes), (len(obs),))


@quantization.code()
def kmeans(obs: Any, k_or_guess: Any, iter: Any = 20, **options: Any) -> Any:
    """An empty cluster is dropped."""
    obs = _features(obs)
    return kit.some_array(None, (None, *obs.shape[1:])), kit.unknown()


@quantization.code()
def kmeans2(data: Any, k: Any, iter: Any = 10, **options: Any) -> Any:
    data, count = _features(data), k if isinstance(k, int) else None
    return kit.some_array(None, (count, *data.shape[1:])), kit.some_array(np.int32, (len(data),))


@kit.intrinsic
def _observations(y: kit.Value) -> kit.Value:
    array = kit.any_array(y)
    kit.need_rank(array, 1, "the observations or their distances", 2)
    shape = array.shape or (kit.UNKNOWN,)
    return kit.integer(observations(shape[0]) if len(shape) == 1 else shape[0])


@hierarchy.code()
def linkage(y: Any, method: Any = "single", metric: Any = "euclidean", optimal_ordering: Any = False) -> Any:
    kit.read(metric)
    return floats(_observations(kit.outline(y)) - 1, 4)


def _merges(Z: Any) -> Any:
    count, columns = ranked(Z, 2, "the linkage matrix").shape
    kit.need_equal(columns, 4, "the linkage matrix has {} columns, not {}")
    return count


@hierarchy.code()
def fcluster(Z: Any, t: Any, criterion: Any = "inconsistent", **options: Any) -> Any:
    return kit.some_array(np.int32, (_merges(Z) + 1,))


@hierarchy.code()
def dendrogram(Z: Any, *, labels: Any = None, **options: Any) -> Any:
    count = _merges(Z) + 1
    if labels is not None:
        kit.need_equal(len(labels), count, "there are {} labels for {} observations")
    return kit.read(options)
