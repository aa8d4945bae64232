"""Transformers that set the results of others side by side."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, clone, gives_arrays
from anfer.libraries.sklearn.composites import ask
from anfer.libraries.sklearn.validation import Sparse, is_sparse, same_samples, some_count

compose, pipeline = kit.Library("sklearn.compose"), kit.Library("sklearn.pipeline")


@kit.intrinsic
def _selection(columns: kit.Value) -> kit.Value:
    """Whether columns are chosen by "names" or by "numbers". None if that is not known, or if there may be none."""
    listed = columns.items if isinstance(columns, kit.Items) and columns.kind is list else (columns,)
    kinds = {kit.scalar_kind(each) for each in listed}
    return kit.Const("names" if kinds == {str} else "numbers" if kinds == {int} else None)


def _selected(X: Any, columns: Any) -> Any:
    """None if they are not known."""
    kind = _selection(columns)
    if kind is None or not kit.is_known(X) or is_sparse(X) or isinstance(X, list):
        return None
    if isinstance(X, np.ndarray):
        return X[:, columns] if kind == "numbers" else None
    return X[columns] if kind == "names" else X.iloc[:, columns]


def _side_by_side(X: Any, blocks: Any) -> Any:
    """A block that is not known, or is sparse, may make the whole sparse."""
    if not (kit.is_known(X) and gives_arrays()):
        return kit.unknown()
    if all(kit.has_rank(block) and block.ndim == 2 for block in blocks):
        return kit.some_array(None, (same_samples(X), sum(block.shape[1] for block in blocks)))
    return Sparse(kit.some_array(None, (same_samples(X), some_count())))


def _is_dropped(part: Any) -> Any:
    return isinstance(part, str) and part == "drop"


def _need_described(part: Any) -> None:
    if not (kit.is_known(part) and isinstance(part, (Estimator, str))):
        raise NotImplementedError  # a user's transformer may drop samples


@compose.code()
class ColumnTransformer(Estimator):
    _leading = ("transformers",)

    def fit(self, X: Any, y: Any = None) -> Any:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        kit.read(X, y, self.transformers)
        remainder = self._options.get("remainder", "drop")
        for part in (remainder, *[part for _, part, _ in self.transformers]):
            _need_described(part)
        self._parts = [(part if isinstance(part, str) else clone(part), at) for _, part, at in self.transformers]
        blocks = self._blocks("fit_transform", X, y)
        if not _is_dropped(remainder):
            blocks.append(self._rest(X) if isinstance(remainder, str) else kit.unknown())
        self._result = _side_by_side(X, blocks)
        return self._like_result(X)

    def transform(self, X: Any) -> Any:
        kit.read(X)
        if isinstance(X, np.ndarray):  # a table is matched by the names of its columns, wherever they stand
            self._blocks("transform", X)
        return self._like_result(X)

    def _blocks(self, method: str, X: Any, *args: Any) -> Any:
        blocks = []
        for part, columns in self._parts:
            if not _is_dropped(part):
                chosen = _selected(X, columns)
                if chosen is None:
                    blocks.append(kit.unknown())
                else:
                    blocks.append(kit.outline(chosen) if isinstance(part, str) else ask(part, method, chosen, *args))
        return blocks

    def _rest(self, X: Any) -> Any:
        """The columns that no part has chosen."""
        lists = [columns if isinstance(columns, list) else [columns] for _, columns in self._parts]
        chosen = tuple(each for columns in lists for each in columns)
        if not kit.is_constant(chosen) or _selected(X, list(chosen)) is None:
            return kit.unknown()
        width = X.shape[1]
        distinct = dict.fromkeys(each if isinstance(each, str) else each % width for each in chosen)
        return kit.some_array(None, (len(X), width - len(distinct)))

    def _like_result(self, X: Any) -> Any:
        if not (kit.is_known(X) and kit.is_known(self._result)):
            return kit.unknown()
        dense = kit.some_array(None, (same_samples(X), self._result.shape[1]))
        return Sparse(dense) if is_sparse(self._result) else dense

    def _set(self, name: str, value: Any) -> None:
        """An option of a part may decide the width and the kind of its result, so no part is followed after this."""
        if "__" not in name:
            raise NotImplementedError
        self._options = {"transformers": [], "remainder": Estimator()}


@compose.code()
def make_column_transformer(*transformers: Any, **options: Any) -> Any:
    return ColumnTransformer([(str(kit.unknown()), part, columns) for part, columns in transformers], **options)


@pipeline.code()
class FeatureUnion(Estimator):
    _leading = ("transformer_list",)

    def fit(self, X: Any, y: Any = None) -> Any:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._joined("fit_transform", X, y)

    def transform(self, X: Any) -> Any:
        return self._joined("transform", X)

    def _joined(self, method: str, X: Any, *args: Any) -> Any:
        for _, part in self.transformer_list:
            _need_described(part)
        return _side_by_side(X, [ask(part, method, X, *args) for _, part in self.transformer_list])

    def _clone(self) -> Any:
        return FeatureUnion([(name, clone(part)) for name, part in self.transformer_list])

    def _set(self, name: str, value: Any) -> None:
        raise NotImplementedError
