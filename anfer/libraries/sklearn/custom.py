"""The bases of a user's own estimator, and the checks that it calls."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.validation import column, same_samples, table

base = kit.Library("sklearn.base")
utils, validation = kit.Library("sklearn.utils"), kit.Library("sklearn.utils.validation")


@base.code()
@kit.extensible
class BaseEstimator:
    pass


@base.code()
@kit.extensible
class TransformerMixin:
    def fit_transform(self: Any, X: Any, y: Any = None, **options: Any) -> Any:
        fitted = self.fit(X, **options) if y is None else self.fit(X, y, **options)
        return fitted.transform(X)


class _Scored:
    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        same_samples(y, self.predict(X))
        return kit.some_number()


for _name in ("ClassifierMixin", "RegressorMixin"):
    base.code()(kit.extensible(type(_name, (_Scored,), {})))


@validation.code()
def check_is_fitted(estimator: Any, attributes: Any = None, *, msg: Any = None) -> None:
    pass


@utils.code()
@validation.code()
def check_array(array: Any) -> Any:
    return kit.some_array(None, table(array).shape)


@utils.code()
@validation.code()
def check_X_y(X: Any, y: Any) -> Any:
    X, y = check_array(X), column(y)
    same_samples(X, y)
    return X, kit.some_array(None, y.shape)
