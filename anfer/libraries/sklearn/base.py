"""What all estimators share."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.validation import floating, table

sklearn, base = kit.Library("sklearn"), kit.Library("sklearn.base")
_DEFAULT_OUTPUT = "scikit-learn's transformers give arrays"


@kit.intrinsic
def _change_output(context: kit.RuleContext) -> kit.Value:
    context.refute(_DEFAULT_OUTPUT, relied_on=not context.is_refuted(_DEFAULT_OUTPUT))
    return kit.NONE


@kit.intrinsic
def gives_arrays(context: kit.RuleContext) -> kit.Value:
    return kit.FALSE if context.is_refuted(_DEFAULT_OUTPUT) else kit.TRUE


@sklearn.code()
@sklearn.code("config_context")
def set_config(*args: Any, **options: Any) -> Any:
    if args or "transform_output" in options or "array_api_dispatch" in options:
        _change_output()
    return kit.unknown()


class Estimator:
    """`_leading` names the options that may be given by position. A class reads only the options that decide shapes."""

    _leading: tuple[str, ...] = ()
    _is_ready = False

    def __init__(self, *leading: Any, **options: Any) -> None:
        if len(leading) > len(self._leading):
            raise TypeError
        for at, value in enumerate(leading):
            options[self._leading[at]] = value
        kit.read(options)
        self._options = options

    def __getattr__(self, name: str) -> Any:
        if name in self._options:
            return self._options[name]
        may_change = name.startswith(("_", "fit", "partial_fit", "set_")) and not name.endswith("_")
        return kit.unknown(self) if may_change else kit.unknown()

    def get_params(self, deep: Any = True) -> Any:
        return kit.unknown()

    def set_params(self, **options: Any) -> Any:
        kit.read(options)
        for name, value in options.items():
            self._set(name, value)
        return self

    def _set(self, name: str, value: Any) -> None:
        self._options = {**self._options, name: value}

    def _clone(self) -> Any:
        return type(self)(**self._options)

    def _learn(self, X: Any) -> Any:
        """Check the samples that are fitted, and remember their width."""
        X = table(X)
        self.n_features_in_, self._fitted, self._is_ready = X.shape[1], X, True
        return X

    def _check(self, X: Any) -> Any:
        if not self._is_ready:
            kit.fail(ValueError, "this {} has not been fitted", self._name(), code="value")
        X = table(X)
        kit.need_equal(X.shape[1], self.n_features_in_, "X has {0} features, but {2} was fitted with {1}", self._name())
        return X

    def _name(self) -> str:
        return type(self).__name__


class Transformer(Estimator):
    """Gives a row of `_width()` numbers for each sample."""

    def fit(self, X: Any, y: Any = None) -> Any:
        self._fit(self._learn(X), y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    def transform(self, X: Any) -> Any:
        rows = self._check(X)
        if not gives_arrays() or (self._keeps_sparse() and not kit.has_rank(kit.outline(X))):
            return kit.unknown()
        return kit.some_array(self._dtype(rows), (len(rows), self._width()))

    def _fit(self, X: Any, y: Any) -> None:
        pass

    def _width(self) -> Any:
        return self.n_features_in_

    def _dtype(self, X: Any) -> Any:
        return floating(X, self._fitted)

    def _keeps_sparse(self) -> Any:
        """Whether an input of unknown class may give a sparse matrix."""
        return False


@sklearn.code()
@base.code()
def clone(estimator: Any) -> Any:
    return estimator._clone() if isinstance(estimator, Estimator) else kit.unknown(estimator)


def family(library: kit.Library, parent: type, names: str, **attributes: Any) -> None:
    """Describe classes that differ from `parent` only in these attributes."""
    for name in names.split():
        library.code()(type(name, (parent,), attributes))


def readers(library: kit.Library, names: str) -> None:
    """Describe functions that leave the estimators which they are given as they were."""
    library.members |= dict.fromkeys(names.split(), _read)


def _read(*args: Any, **options: Any) -> Any:
    return kit.read(args, options)
