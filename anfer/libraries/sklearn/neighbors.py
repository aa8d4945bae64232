"""sklearn.neighbors."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, family
from anfer.libraries.sklearn.supervised import Classifier, Detector, Regressor
from anfer.libraries.sklearn.validation import double, need_at_most, whole

neighbors = kit.Library("sklearn.neighbors")


class _Neighbors(Estimator):
    _leading: tuple[str, ...] = ("n_neighbors",)

    def kneighbors(self, X: Any = None, n_neighbors: Any = None, return_distance: Any = True) -> Any:
        X = self._fitted if X is None else Estimator._check(self, X)
        shape = len(X), self._count(n_neighbors)
        indices = kit.some_array(np.intp, shape)
        return (kit.some_array(double(X, self._fitted), shape), indices) if return_distance else indices

    def _count(self, given: Any) -> Any:
        count = whole(self._options.get("n_neighbors", 5) if given is None else given)
        return need_at_most(count, len(self._fitted), "{} neighbours are asked of {} fitted samples")

    def _check(self, X: Any) -> Any:
        self._count(None)
        return self._fitted if X is None else super()._check(X)


@neighbors.code()
class NearestNeighbors(_Neighbors):
    def fit(self, X: Any, y: Any = None) -> Any:
        self._learn(X)
        return self


@neighbors.code()
class KNeighborsClassifier(_Neighbors, Classifier):
    _outputs = "several"


@neighbors.code()
class KNeighborsRegressor(_Neighbors, Regressor):
    _outputs = "as given"


@neighbors.code()
class KernelDensity(Estimator):
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        self._learn(X)
        return self

    def score_samples(self, X: Any) -> Any:
        return kit.some_array(np.float64, (len(self._check(X)),))

    def sample(self, n_samples: Any = 1, random_state: Any = None) -> Any:
        return kit.some_array(np.float64, (n_samples, self.n_features_in_))


family(neighbors, Detector, "LocalOutlierFactor", _leading=("n_neighbors",))
