"""Linear models and support vector machines."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, family
from anfer.libraries.sklearn.supervised import Classifier, Detector, Incremental, Regressor
from anfer.libraries.sklearn.validation import double, is_sparse

linear_model, svm = kit.Library("sklearn.linear_model"), kit.Library("sklearn.svm")
cross_decomposition = kit.Library("sklearn.cross_decomposition")


class _LinearRegressor(Regressor):
    def _fit(self, X: Any) -> None:
        self.coef_ = kit.some_array(double(X, self._targets), (*self._targets.shape[1:], X.shape[1]))


@linear_model.code()
class LinearRegression(_LinearRegressor):
    _outputs = "as given"

    def _fit(self, X: Any) -> None:
        super()._fit(X)
        if self._options.get("fit_intercept", True):
            self.intercept_ = kit.some_array(double(X, self._targets), self._targets.shape[1:])[()]
        else:
            self.intercept_ = kit.unknown()


class _LinearClassifier(Classifier):
    _least_classes = 2

    def _fit(self, X: Any) -> None:
        self.coef_ = kit.some_array(double(X), (None, X.shape[1]))
        self.intercept_ = kit.unknown() if "fit_intercept" in self._options else kit.some_array(None, (None,))


@linear_model.code()
class SGDRegressor(_LinearRegressor, Incremental):
    _leading = ("loss",)


class _BayesianRegressor(_LinearRegressor):
    def predict(self, X: Any, return_std: Any = False) -> Any:
        mean = super().predict(X)
        return (mean, kit.some_array(None, mean.shape)) if return_std else mean


class _OnlineClassifier(_LinearClassifier, Incremental):
    _leading = ("loss",)


family(linear_model, _LinearRegressor, "Ridge Lasso ElasticNet", _outputs="several", _leading=("alpha",))
family(linear_model, _LinearRegressor, "RidgeCV", _outputs="several", _leading=("alphas",))
family(linear_model, _LinearRegressor, "LassoCV ElasticNetCV HuberRegressor")
family(linear_model, _BayesianRegressor, "BayesianRidge ARDRegression")
family(linear_model, _LinearRegressor, "TheilSenRegressor PoissonRegressor QuantileRegressor")
family(linear_model, _LinearClassifier, "LogisticRegression LogisticRegressionCV")
family(linear_model, _OnlineClassifier, "SGDClassifier Perceptron")
family(linear_model, Classifier, "RidgeClassifier", _outputs="several", _leading=("alpha",))


class _KernelMachine(Estimator):
    def _learn(self, X: Any) -> Any:
        if not isinstance(self._options.get("kernel", "rbf"), str):
            raise NotImplementedError  # a user's kernel may take samples of any kind
        self._is_dense = not is_sparse(X) and kit.has_rank(kit.outline(X))
        return super()._learn(X)

    def _fit(self, X: Any) -> None:
        self.support_ = kit.some_array(np.int32, (None,))
        kernel = self._options.get("kernel", "rbf")
        if kernel != "precomputed" and self._is_dense:
            self.support_vectors_ = kit.some_array(np.float64, (None, X.shape[1]))
            if kernel == "linear":
                self.coef_ = kit.some_array(np.float64, (None, X.shape[1]))


class _KernelClassifier(_KernelMachine, Classifier):
    _least_classes = 2


class _KernelRegressor(_KernelMachine, Regressor):
    pass


@linear_model.code()
class RANSACRegressor(Regressor):
    _outputs = "as given"

    def __init__(self, **options: Any) -> None:
        if "estimator" in options:
            raise NotImplementedError  # it decides the shape of the predictions
        super().__init__(**options)

    def _fit(self, X: Any) -> None:
        self.inlier_mask_ = kit.some_array(bool, (len(X),))


@svm.code()
class OneClassSVM(_KernelMachine, Detector):
    pass


family(svm, _KernelClassifier, "SVC NuSVC")
family(svm, _KernelRegressor, "SVR NuSVR")
family(svm, _LinearClassifier, "LinearSVC")
family(svm, _LinearRegressor, "LinearSVR")
family(cross_decomposition, Regressor, "PLSRegression", _outputs="as given", _leading=("n_components",))
