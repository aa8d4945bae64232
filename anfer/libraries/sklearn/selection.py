"""sklearn.model_selection, and the resampling of sklearn.utils."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import clone, family, readers
from anfer.libraries.sklearn.composites import Search, ask
from anfer.libraries.sklearn.validation import Sparse, column, is_sparse, need_at_most, same_samples, some_count, whole

model_selection, utils = kit.Library("sklearn.model_selection"), kit.Library("sklearn.utils")
family(model_selection, Search, "GridSearchCV RandomizedSearchCV")
readers(model_selection, "permutation_test_score")


def _some_rows(data: Any, count: Any) -> Any:
    """So many of the samples, in a container of the same kind."""
    if not kit.is_known(data):
        return kit.unknown(data)
    if is_sparse(data):
        return Sparse(_some_rows(data._dense, count))
    if isinstance(data, np.ndarray):
        return data[kit.some_array(np.intp, (count,))]
    if isinstance(data, (list, tuple, range)):
        return [data[at] for at in kit.some_array(np.intp, (count,))]
    return data.iloc[kit.some_array(np.intp, (count,))]


@kit.intrinsic
def _part_sizes(count: kit.Value, train: kit.Value, test: kit.Value) -> kit.Value:
    """A fraction rounds down for training, and up for testing. A part that is not given takes the rest."""
    n = kit.as_size(count)

    def size(option: kit.Value, rounded: Any) -> kit.Size:
        if isinstance(option, kit.Const) and isinstance(option.value, float) and isinstance(n, int):
            return int(rounded(option.value * n))
        return kit.UNKNOWN if (given := kit.size_of(option)) is None else given

    first, second = size(train, math.floor), size(test, math.ceil)
    first, second = n - second if train is kit.NONE else first, n - first if test is kit.NONE else second
    if kit.less(first, 1) or kit.less(n, first + second):
        raise kit.Fault(ValueError, "shape", f"{n} samples do not split into {first} to train on and {second} to test")
    return kit.tuple_of(kit.integer(first), kit.integer(second))


def _parts(count: Any, train_size: Any, test_size: Any, default: float) -> Any:
    """The indices of the two parts."""
    sizes = _part_sizes(count, train_size, default if train_size is None and test_size is None else test_size)
    return kit.some_array(np.intp, sizes[:1]), kit.some_array(np.intp, sizes[1:])


@model_selection.code()
def train_test_split(
    *arrays: Any,
    test_size: Any = None,
    train_size: Any = None,
    random_state: Any = None,
    shuffle: Any = True,
    stratify: Any = None,
) -> Any:
    train, test = _parts(same_samples(*arrays), train_size, test_size, 0.25)
    counts = len(train), len(test)
    return [_some_rows(data, count) for data in arrays for count in counts]


@utils.code()
def shuffle(*arrays: Any, random_state: Any = None, n_samples: Any = None) -> Any:
    return resample(*arrays, n_samples=n_samples)


@utils.code()
def resample(
    *arrays: Any, replace: Any = True, n_samples: Any = None, random_state: Any = None, stratify: Any = None
) -> Any:
    count = same_samples(*arrays)
    drawn = [_some_rows(data, count if n_samples is None else whole(n_samples)) for data in arrays]
    return drawn[0] if len(drawn) == 1 else drawn


class _Splits:
    """A generator, which checks its arguments only when it is started."""

    def __init__(self, splitter: Any, *data: Any) -> None:
        self._splitter, self._data, self._rest = splitter, data, None

    def __iter__(self) -> Any:
        if self._rest is None:
            self._rest = self._splitter._start(*self._data)
        return self._rest

    def __next__(self) -> Any:
        return next(self.__iter__())


_Splits.__name__ = "split"


class _Splitter:
    """Its parts have sizes that are not followed."""

    def __init__(self, n_splits: Any = 5, **options: Any) -> None:
        self.n_splits = n_splits

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> Any:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        return _Splits(self, X, y, groups)

    def _start(self, X: Any, y: Any, groups: Any) -> Any:
        return self._splits(same_samples(X, y, groups))

    def _splits(self, count: Any) -> Iterator[Any]:
        for _ in range(self.get_n_splits()):
            yield self._split(count)

    def _split(self, count: Any) -> Any:
        return kit.some_array(np.intp, (some_count(),)), kit.some_array(np.intp, (some_count(),))


@model_selection.code()
class KFold(_Splitter):
    def _start(self, X: Any, y: Any, groups: Any) -> Any:
        need_at_most(whole(self.n_splits), len(X), "{} folds are asked of {} samples")
        return super()._start(X, y, groups)

    def _splits(self, count: Any) -> Iterator[Any]:
        for fold in range(self.n_splits):
            yield _parts(count, None, (count - fold + self.n_splits - 1) // self.n_splits, 0)


@model_selection.code()
class StratifiedKFold(KFold):
    def _start(self, X: Any, y: Any, groups: Any) -> Any:
        return super()._start(X, column(y), None)


class _Shuffler(_Splitter):
    def __init__(
        self, n_splits: Any = 10, *, test_size: Any = None, train_size: Any = None, random_state: Any = None
    ) -> None:
        self.n_splits, self.test_size, self.train_size = n_splits, test_size, train_size

    def _split(self, count: Any) -> Any:
        return _parts(count, self.train_size, self.test_size, 0.1)


@model_selection.code()
class LeaveOneOut(_Splitter):
    def __init__(self) -> None:
        pass

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> Any:
        return len(X)

    def _splits(self, count: Any) -> Iterator[Any]:
        return (_parts(count, None, 1, 0) for _ in range(count))


class _Repeated(_Splitter):
    def __init__(self, *, n_splits: Any = 5, n_repeats: Any = 10, random_state: Any = None) -> None:
        self._count = n_splits * n_repeats

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> Any:
        return self._count


family(model_selection, _Splitter, "GroupKFold TimeSeriesSplit")
family(model_selection, _Shuffler, "ShuffleSplit StratifiedShuffleSplit")
family(model_selection, _Repeated, "RepeatedKFold RepeatedStratifiedKFold")


def _fitted_copy(estimator: Any, X: Any, y: Any) -> Any:
    """What fails on all the samples fails on each fold."""
    same_samples(X, y)
    copy = clone(estimator)
    ask(copy, "fit", X, y)
    return copy


def _fold_count(cv: Any, X: Any) -> Any:
    if isinstance(cv, _Splitter):
        return whole(cv.get_n_splits(X))
    if cv is None or isinstance(cv, int):
        return need_at_most(5 if cv is None else whole(cv), len(X), "{} folds are asked of {} samples")
    return whole(kit.unknown(cv))


@model_selection.code()
def cross_val_score(estimator: Any, X: Any, y: Any = None, *, cv: Any = None, **options: Any) -> Any:
    kit.read(options)
    _fitted_copy(estimator, X, y)
    is_named = options.get("scoring") is None or isinstance(options["scoring"], str)
    return kit.some_array(np.float64 if is_named else None, (_fold_count(cv, X),))


@model_selection.code()
def cross_validate(estimator: Any, X: Any, y: Any = None, **options: Any) -> Any:
    cross_val_score(estimator, X, y, **options)
    return kit.unknown()


@model_selection.code()
def cross_val_predict(estimator: Any, X: Any, y: Any = None, *, method: Any = "predict", **options: Any) -> Any:
    kit.read(options)
    _fold_count(options.get("cv"), X)
    return ask(_fitted_copy(estimator, X, y), method, X)


def _fold_scores(count: Any, estimator: Any, X: Any, y: Any, options: Any) -> Any:
    """The scores on the two parts of each fold, for each of `count` settings."""
    kit.read(estimator, options)
    same_samples(X, y)
    shape = count, _fold_count(options.get("cv"), X)
    return kit.some_array(None, shape), kit.some_array(None, shape)


@model_selection.code()
def validation_curve(estimator: Any, X: Any, y: Any, *, param_name: Any, param_range: Any, **options: Any) -> Any:
    kit.read(param_range)
    return _fold_scores(len(param_range), estimator, X, y, options)


@model_selection.code()
def learning_curve(estimator: Any, X: Any, y: Any, **options: Any) -> Any:
    """Sizes that come to the same number of samples are tried once."""
    count = some_count()
    scores = _fold_scores(count, estimator, X, y, options)
    return kit.unknown() if "return_times" in options else (kit.some_array(None, (count,)), *scores)
