"""sklearn.preprocessing and sklearn.impute."""

import math
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, Transformer, family, gives_arrays
from anfer.libraries.sklearn.validation import Sparse, column, double, floating, some_count, table

preprocessing, impute = kit.Library("sklearn.preprocessing"), kit.Library("sklearn.impute")


class _Columnwise(Transformer):
    def _dtype(self, X: Any) -> Any:
        return floating(X)

    def _keeps_sparse(self) -> Any:
        return True


class _Scaler(_Columnwise):
    def partial_fit(self, X: Any, y: Any = None) -> Any:
        return self.fit(X)

    def inverse_transform(self, X: Any) -> Any:
        if self._keeps_sparse() and not kit.has_rank(kit.outline(X)):
            return kit.unknown()
        X = table(X)
        if self._options.get("with_std", True) and self._options.get("with_scaling", True):
            _need_scales_for(X, self.n_features_in_)
        return kit.some_array(floating(X), X.shape)


@kit.intrinsic
def _need_scales_for(X: kit.Value, count: kit.Value) -> kit.Value:
    """The scales are broadcast, so one serves any number of columns."""
    shape, fitted = kit.any_array(X).shape, kit.as_size(count)
    if shape and kit.equal(fitted, 1) is False:
        kit.same_size(shape[1], fitted, f"X has {shape[1]} features, but the scaler was fitted with {fitted}")
    return kit.NONE


@preprocessing.code()
class StandardScaler(_Scaler):
    def _fit(self, X: Any, y: Any) -> None:
        is_full = self._options.get("with_std", True)
        self.mean_ = self.var_ = self.scale_ = kit.some_array(double(X), X.shape[1:]) if is_full else kit.unknown()

    def _keeps_sparse(self) -> Any:
        return not self._options.get("with_mean", True)


@preprocessing.code()
class MinMaxScaler(_Scaler):
    _leading = ("feature_range",)

    def _fit(self, X: Any, y: Any) -> None:
        self.min_ = self.scale_ = kit.some_array(double(X), X.shape[1:])
        self.data_min_ = self.data_max_ = self.data_range_ = kit.some_array(floating(X), X.shape[1:])

    def _keeps_sparse(self) -> Any:
        return False


family(preprocessing, _Scaler, "RobustScaler MaxAbsScaler")


def _kept_dtype(self: Any, X: Any) -> Any:
    return X.dtype


class _Stateless(_Columnwise):
    def transform(self, X: Any) -> Any:
        return super().transform(X) if self._is_ready else self._clone().fit_transform(X)


family(preprocessing, _Stateless, "Normalizer", _leading=("norm",))
family(preprocessing, _Stateless, "Binarizer", _dtype=_kept_dtype)


class _Warp(_Columnwise):
    _leading = ("method",)

    def inverse_transform(self, X: Any) -> Any:
        return kit.some_array(None, table(X).shape) if kit.has_rank(kit.outline(X)) else kit.unknown()


family(preprocessing, _Warp, "PowerTransformer QuantileTransformer")


@preprocessing.code()
class PolynomialFeatures(_Columnwise):
    _leading = ("degree",)

    def _fit(self, X: Any, y: Any) -> None:
        option = self._options.get
        terms = _terms(X.shape[1], option("degree", 2), option("interaction_only", False), option("include_bias", True))
        self.n_output_features_ = terms

    def _width(self) -> Any:
        return self.n_output_features_


@kit.intrinsic
def _terms(features: kit.Value, degree: kit.Value, distinct: kit.Value, bias: kit.Value) -> kit.Value:
    n, most, flags = kit.size_of(features), kit.size_of(degree), (kit.flag(distinct), kit.flag(bias))
    if not (isinstance(n, int) and isinstance(most, int)) or None in flags or most < 0:
        return kit.INT
    count = sum(math.comb(n, k) for k in range(min(n, most) + 1)) if flags[0] else math.comb(n + most, most)
    return kit.integer(count - (not flags[1]))


class _Imputer(_Columnwise):
    """A column with no values is dropped, and indicators may be added."""

    def _fit(self, X: Any, y: Any) -> None:
        self._kept = some_count()

    def _width(self) -> Any:
        return self._kept

    def _dtype(self, X: Any) -> Any:
        return None


family(impute, _Imputer, "SimpleImputer KNNImputer")


@preprocessing.code()
class OrdinalEncoder(Transformer):
    def _dtype(self, X: Any) -> Any:
        return self._options.get("dtype", np.float64)


@preprocessing.code()
class OneHotEncoder(OrdinalEncoder):
    def _fit(self, X: Any, y: Any) -> None:
        self._columns = some_count()

    def _width(self) -> Any:
        return self._columns

    def transform(self, X: Any) -> Any:
        dense = super().transform(X)
        return Sparse(dense) if self._options.get("sparse_output", True) and gives_arrays() else dense


@preprocessing.code()
class KBinsDiscretizer(Transformer):
    _leading = ("n_bins",)

    def transform(self, X: Any) -> Any:
        X = self._check(X)
        is_ordinal = self._options.get("encode") == "ordinal" and gives_arrays()
        return kit.some_array(None, X.shape) if is_ordinal else kit.unknown()


@preprocessing.code()
class LabelEncoder(Estimator):
    def fit(self, y: Any) -> Any:
        column(y)
        self.classes_ = kit.some_array(None, (some_count(),))
        return self

    def transform(self, y: Any) -> Any:
        y = column(y)
        return kit.some_array(np.intp if len(y) > 0 else None, y.shape)

    def fit_transform(self, y: Any) -> Any:
        self.fit(y)
        return kit.some_array(np.intp, column(y).shape)

    def inverse_transform(self, y: Any) -> Any:
        return kit.some_array(None, column(y).shape)


@preprocessing.code()
class LabelBinarizer(Estimator):
    def fit(self, y: Any) -> Any:
        self._columns = some_count()
        return self

    def transform(self, y: Any) -> Any:
        return kit.unknown() if self._options.get("sparse_output") else kit.some_array(None, (len(y), self._columns))

    def fit_transform(self, y: Any) -> Any:
        return self.fit(y).transform(y)


@preprocessing.code()
@preprocessing.code("minmax_scale")
@preprocessing.code("robust_scale")
def scale(X: Any, feature_range: Any = None, **options: Any) -> Any:
    X = kit.outline(X)
    return kit.some_array(floating(X), X.shape) if kit.has_rank(X) else kit.unknown()


@preprocessing.code()
def normalize(X: Any, norm: Any = "l2", *, axis: Any = 1, copy: Any = True) -> Any:
    return scale(table(X)) if kit.has_rank(kit.outline(X)) else kit.unknown()
