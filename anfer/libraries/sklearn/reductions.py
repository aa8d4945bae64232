"""Transformers that give fewer features: decompositions, embeddings and selectors."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.base import Transformer, family
from anfer.libraries.sklearn.validation import (
    double,
    floating,
    need_at_most,
    same_samples,
    some_count,
    table,
    whole,
)

decomposition, manifold = kit.Library("sklearn.decomposition"), kit.Library("sklearn.manifold")
feature_selection = kit.Library("sklearn.feature_selection")


class _Reduction(Transformer):
    _leading: tuple[str, ...] = ("n_components",)
    _default: Any = None

    def _fit(self, X: Any, y: Any) -> None:
        count = self._count(X, self._options.get("n_components", self._default))
        self._kept = len(kit.some_array(None, (count,)))

    def _count(self, X: Any, asked: Any) -> Any:
        return whole(asked)

    def _width(self) -> Any:
        return self._kept

    def _dtype(self, X: Any) -> Any:
        return double(X, self._fitted)


class _Factorization(_Reduction):
    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        self.components_ = kit.some_array(self._dtype(X), (self._kept, X.shape[1]))

    def inverse_transform(self, X: Any) -> Any:
        X = kit.outline(X) if self._name() == "NMF" else table(X)
        kit.need_equal(X.shape[-1], self._kept, "X has {} columns, but there are {} components")
        return kit.some_array(self._dtype(X), (*X.shape[:-1], self.n_features_in_))


class _Singular(_Factorization):
    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        spectrum = kit.some_array(self._dtype(X), (self._kept,))
        self.explained_variance_ = self.explained_variance_ratio_ = self.singular_values_ = spectrum


@decomposition.code()
class PCA(_Singular):
    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        self.n_components_, self.mean_ = self._kept, kit.some_array(floating(X), X.shape[1:])

    def _count(self, X: Any, asked: Any) -> Any:
        if asked is None:
            return None if self._options.get("svd_solver") == "arpack" else min(X.shape)
        need_at_most(whole(asked), len(X), "{} components are asked of {} samples")
        return need_at_most(whole(asked), X.shape[1], "{} components are asked of {} features")

    def _dtype(self, X: Any) -> Any:
        return floating(X, self._fitted)


@decomposition.code()
class TruncatedSVD(_Singular):
    _default = 2

    def _count(self, X: Any, asked: Any) -> Any:
        count = need_at_most(whole(asked), X.shape[1], "{} components are asked of {} features")
        return count if count <= len(X) else None


class _Capped(_Factorization):
    """It warns, and gives fewer components, if the data have no more."""

    def _count(self, X: Any, asked: Any) -> Any:
        return whole(asked) if whole(asked) <= min(X.shape) else None


@decomposition.code()
class FastICA(_Capped):
    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        self.mixing_ = self.components_.T

    def _count(self, X: Any, asked: Any) -> Any:
        return super()._count(X, asked) if self._options.get("whiten", True) else None


@decomposition.code()
class KernelPCA(_Reduction):
    def _count(self, X: Any, asked: Any) -> Any:
        return whole(asked) if whole(asked) <= len(X) and not self._options.get("remove_zero_eig") else None


family(decomposition, _Singular, "IncrementalPCA")
family(decomposition, _Factorization, "NMF")
family(decomposition, _Factorization, "LatentDirichletAllocation", _default=10)
family(decomposition, _Capped, "FactorAnalysis")


class _Embedding(_Reduction):
    _default = 2

    def _dtype(self, X: Any) -> Any:
        return None

    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        self.embedding_ = kit.some_array(None, (len(X), self._kept))


@manifold.code()
class TSNE(_Embedding):
    def _count(self, X: Any, asked: Any) -> Any:
        perplexity = self._options.get("perplexity", 30)
        if isinstance(perplexity, int):
            need_at_most(perplexity + 1, len(X), "the perplexity needs at least {} samples, not {}")
        return whole(asked) if isinstance(self._options.get("init", "pca"), str) else None


family(manifold, _Embedding, "MDS Isomap LocallyLinearEmbedding SpectralEmbedding")


class _Selector(_Reduction):
    def _fit(self, X: Any, y: Any) -> None:
        self._kept = some_count()

    def _dtype(self, X: Any) -> Any:
        return None

    def _keeps_sparse(self) -> Any:
        return True

    def get_support(self, indices: Any = False) -> Any:
        return kit.some_array(None, (self._kept,)) if indices else kit.some_array(bool, (self.n_features_in_,))


@feature_selection.code()
class SelectKBest(_Selector):
    _leading = ("score_func",)

    def _fit(self, X: Any, y: Any) -> None:
        same_samples(X, y)
        k = self._options.get("k", 10)
        self._kept = X.shape[1] if isinstance(k, str) else min(whole(k), X.shape[1])
        self.scores_ = kit.some_array(None, X.shape[1:])


family(feature_selection, _Selector, "VarianceThreshold", _leading=("threshold",))
family(feature_selection, _Selector, "SelectPercentile", _leading=("score_func",))


@feature_selection.code()
class RFE(_Selector):
    _leading = ("estimator",)

    def _fit(self, X: Any, y: Any) -> None:
        same_samples(X, y)
        self._kept = min(whole(self._options.get("n_features_to_select")), X.shape[1])
        self.support_, self.ranking_ = kit.some_array(bool, X.shape[1:]), kit.some_array(int, X.shape[1:])
