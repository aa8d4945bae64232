"""What regressors, classifiers and outlier detectors share."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator
from anfer.libraries.sklearn.validation import double, same_samples, some_count, targets, with_rows


class Predictor(Estimator):
    _outputs = "one"  # as `targets` takes it

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        X, self._targets = self._learn(X), targets(kit.outline(y), self._outputs)
        same_samples(X, self._targets, sample_weight if kit.has_rank(sample_weight) and sample_weight.ndim else None)
        self._fit(X)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        same_samples(self._check(X), y)
        return kit.some_number()

    def _fit(self, X: Any) -> None:
        """Set the fitted attributes."""


class Regressor(Predictor):
    def predict(self, X: Any) -> Any:
        X = self._check(X)
        return kit.some_array(double(X, self._fitted, self._targets), with_rows(self._targets, len(X)).shape)


class Classifier(Predictor):
    _least_classes = 0  # that `predict_proba` is known to have

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        self._class_count = some_count() + self._least_classes
        return super().fit(X, y)

    @property
    def classes_(self) -> Any:
        return kit.some_array(None, (self._class_count,)) if self._targets.ndim == 1 else kit.unknown()

    def predict(self, X: Any) -> Any:
        X = self._check(X)
        labels = with_rows(self._targets, len(X))
        return labels if labels.ndim == 1 else kit.some_array(None, labels.shape)

    def predict_proba(self, X: Any) -> Any:
        X = self._check(X)
        if self._targets.ndim != 1:
            return kit.unknown()
        return kit.some_array(double(X, self._fitted), (len(X), self._class_count))

    def predict_log_proba(self, X: Any) -> Any:
        return self.predict_proba(X)

    def decision_function(self, X: Any) -> Any:
        """A vector for two classes, and a matrix for more."""
        self._check(X)
        return kit.some_array(None, None)


class Incremental(Predictor):
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X, y)


class Ranking(Predictor):
    """Trees and their ensembles."""

    def _fit(self, X: Any) -> None:
        self.feature_importances_ = kit.some_array(np.float64, (X.shape[1],))


class Detector(Estimator):
    """It tells outliers from the rest."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        self._learn(X)
        return self

    def predict(self, X: Any) -> Any:
        return kit.some_array(int, (len(self._check(X)),))

    def fit_predict(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).predict(X)

    def decision_function(self, X: Any) -> Any:
        return kit.some_array(None, (len(self._check(X)),))

    score_samples = decision_function
