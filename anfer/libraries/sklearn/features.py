"""Transformers that make a row, often a sparse one, of each text."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, family, gives_arrays
from anfer.libraries.sklearn.validation import Sparse, same_samples, some_count

text = kit.Library("sklearn.feature_extraction.text")


class _Extractor(Estimator):
    def fit(self, X: Any, y: Any = None) -> Any:
        kit.read(X, y)
        self._width = some_count()
        return self

    def transform(self, X: Any) -> Any:
        kit.read(X)
        if not (kit.is_known(X) and gives_arrays()):
            return kit.unknown()
        return Sparse(kit.some_array(None, (same_samples(X), self._width)))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).transform(X)


family(text, _Extractor, "CountVectorizer TfidfVectorizer")
