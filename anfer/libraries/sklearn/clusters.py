"""sklearn.cluster and sklearn.mixture."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, Transformer, family
from anfer.libraries.sklearn.validation import double, floating, need_at_most, whole

cluster, mixture = kit.Library("sklearn.cluster"), kit.Library("sklearn.mixture")


class _Clustering(Estimator):
    _label: Any = np.intp

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        X = self._learn(X)
        self.labels_ = kit.some_array(self._label, (len(X),))
        self._fit(X, y)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X).labels_

    def _fit(self, X: Any, y: Any) -> None:
        pass


class _Centres(_Clustering):
    def predict(self, X: Any) -> Any:
        return kit.some_array(self._label, (len(self._check(X)),))


class _Means(_Centres, Transformer):
    _leading, _label = ("n_clusters",), np.int32

    def _fit(self, X: Any, y: Any) -> None:
        count = need_at_most(whole(self._options.get("n_clusters", 8)), len(X), "{} clusters are asked of {} samples")
        self.cluster_centers_ = kit.some_array(floating(X), (count, X.shape[1]))
        self.inertia_ = kit.some_number()

    def _width(self) -> Any:
        return len(self.cluster_centers_)


@cluster.code()
class MeanShift(_Centres):
    def _fit(self, X: Any, y: Any) -> None:
        self.cluster_centers_ = kit.some_array(double(X), (None, X.shape[1]))


family(cluster, _Means, "KMeans MiniBatchKMeans")
family(cluster, _Clustering, "DBSCAN", _leading=("eps",))
family(cluster, _Clustering, "AgglomerativeClustering SpectralClustering", _leading=("n_clusters",), _label=None)
family(cluster, _Clustering, "OPTICS HDBSCAN Birch AffinityPropagation", _label=None)


class _Mixture(Estimator):
    _leading = ("n_components",)

    def fit(self, X: Any, y: Any = None) -> Any:
        X, kind = self._learn(X), self._options.get("covariance_type", "full")
        k = need_at_most(whole(self._options.get("n_components", 1)), len(X), "{} components are asked of {} samples")
        d = X.shape[1]
        shape = (k, d, d) if kind == "full" else (d, d) if kind == "tied" else (k, d) if kind == "diag" else (k,)
        self.weights_, self.means_ = kit.some_array(double(X), (k,)), kit.some_array(double(X), (k, d))
        self.covariances_ = self.precisions_ = kit.some_array(double(X), shape)
        return self

    def predict(self, X: Any) -> Any:
        return kit.some_array(np.intp, (len(self._check(X)),))

    def fit_predict(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).predict(X)

    def predict_proba(self, X: Any) -> Any:
        X = self._check(X)
        return kit.some_array(double(X, self._fitted), (len(X), len(self.weights_)))

    def score_samples(self, X: Any) -> Any:
        return self.predict_proba(X)[:, 0]

    def score(self, X: Any, y: Any = None) -> Any:
        self._check(X)
        return kit.unknown()

    aic = bic = score

    def sample(self, n_samples: Any = 1) -> Any:
        return kit.some_array(double(self._fitted), (n_samples, self.n_features_in_)), kit.some_array(int, (n_samples,))


family(mixture, _Mixture, "GaussianMixture BayesianGaussianMixture")
