"""Transformers that make a row, often a sparse one, of each text or record."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, family, gives_arrays
from anfer.libraries.sklearn.validation import Sparse, same_samples, some_count

text, compose = kit.Library("sklearn.feature_extraction.text"), kit.Library("sklearn.compose")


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


@compose.code()
class ColumnTransformer(_Extractor):
    _leading = ("transformers",)

    def fit(self, X: Any, y: Any = None) -> Any:
        for _, part, _ in self.transformers:
            if not (kit.is_known(part) and isinstance(part, (Estimator, str))):
                raise NotImplementedError  # a user's transformer may drop samples
        return super().fit(X, y)


family(text, _Extractor, "CountVectorizer TfidfVectorizer")
