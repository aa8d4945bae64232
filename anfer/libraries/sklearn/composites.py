"""Estimators that hand their work to others: pipelines, searches, committees, and a copy for each class or output."""

from typing import Any

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.sklearn.base import Estimator, clone, family, gives_arrays
from anfer.libraries.sklearn.custom import BaseEstimator, TransformerMixin
from anfer.libraries.sklearn.validation import column, same_samples, table

pipeline, multiclass = kit.Library("sklearn.pipeline"), kit.Library("sklearn.multiclass")
multioutput, ensemble = kit.Library("sklearn.multioutput"), kit.Library("sklearn.ensemble")


def ask(estimator: Any, method: str, *args: Any, **options: Any) -> Any:
    """Call a method of an estimator that may not be described."""
    if isinstance(estimator, Estimator):
        return getattr(estimator, method)(*args, **options)
    if is_users(estimator) and not method.startswith("_"):
        if method == "fit_transform" and not isinstance(estimator, TransformerMixin):
            return kit.unknown(estimator, args, options)  # whether it has the method is not known
        return getattr(estimator, method)(*args, **options)
    return kit.unknown(estimator, args, options)


def is_users(estimator: Any) -> Any:
    """The output of a user's transformer is wrapped in a table if the settings say so."""
    return kit.is_known(estimator) and isinstance(estimator, (BaseEstimator, TransformerMixin)) and gives_arrays()


class _Delegate(Estimator):
    """`_ask` calls a method of the estimator that does the work."""

    def _ask(self, method: str, X: Any, *args: Any, **options: Any) -> Any:
        raise NotImplementedError

    def predict(self, X: Any, **options: Any) -> Any:
        return self._ask("predict", X, **options)

    def predict_proba(self, X: Any) -> Any:
        return self._ask("predict_proba", X)

    def decision_function(self, X: Any) -> Any:
        return self._ask("decision_function", X)

    def transform(self, X: Any) -> Any:
        return self._ask("transform", X)


@pipeline.code()
class Pipeline(_Delegate):
    def __init__(self, steps: Any, *, verbose: Any = False) -> None:
        self.steps, self._options = steps, {}

    @property
    def named_steps(self) -> Any:
        return Bunch(**dict(self.steps))

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return Pipeline(self.steps[key])
        return dict(self.steps)[key] if isinstance(key, str) else self.steps[key][1]

    def fit(self, X: Any, y: Any = None) -> Any:
        self._fit("fit", X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._fit("fit_transform", X, y)

    def fit_predict(self, X: Any, y: Any = None) -> Any:
        return self._fit("fit_predict", X, y)

    def score(self, X: Any, y: Any = None) -> Any:
        return self._ask("score", X, y)

    def inverse_transform(self, X: Any) -> Any:
        return _through(self.steps[::-1], "inverse_transform", X)

    def _fit(self, method: str, X: Any, y: Any) -> Any:
        return ask(self.steps[-1][1], method, _through(self.steps[:-1], "fit_transform", X, y), y)

    def _ask(self, method: str, X: Any, *args: Any, **options: Any) -> Any:
        return ask(self.steps[-1][1], method, _through(self.steps[:-1], "transform", X), *args, **options)

    def _set(self, name: str, value: Any) -> None:
        step, _, option = name.partition("__")
        if option:
            ask(self[step], "_set", option, value)
        elif step not in dict(self.steps):
            raise NotImplementedError
        else:
            self.steps = [(each, value if each == step else old) for each, old in self.steps]

    def _clone(self) -> Any:
        return Pipeline([(name, clone(step)) for name, step in self.steps])


def _through(steps: Any, method: str, X: Any, *args: Any) -> Any:
    for _, step in steps:
        if step is not None and not isinstance(step, str):
            X = ask(step, method, X, *args)
    return X


@pipeline.code()
def make_pipeline(*steps: Any, verbose: Any = False) -> Any:
    """Steps of one class would be numbered. The names that they get here instead find no step."""
    names = [step._name().lower() if isinstance(step, Estimator) and kit.is_known(step) else "" for step in steps]
    is_plain = len(dict.fromkeys(names)) == len(names)
    return Pipeline([(name if name and is_plain else str(kit.unknown()), step) for name, step in zip(names, steps)])


class Search(_Delegate):
    """Each option that is searched may have any value."""

    def __init__(self, estimator: Any, param_grid: Any = None, param_distributions: Any = None, **options: Any) -> None:
        super().__init__(**options)
        self.estimator, self._grid = estimator, param_distributions if param_grid is None else param_grid

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        same_samples(X, y)
        kit.read(self._grid)
        best = clone(self.estimator)
        for grid in [self._grid] if isinstance(self._grid, dict) else self._grid:
            for name in grid:
                ask(best, "_set", name, kit.unknown())
        ask(best, "fit", X, y)
        self.best_estimator_ = best
        return self

    def score(self, X: Any, y: Any = None) -> Any:
        if self._options.get("scoring") is None:
            return self._ask("score", X, y)
        return kit.unknown()

    def _ask(self, method: str, X: Any, *args: Any, **options: Any) -> Any:
        return ask(self.best_estimator_, method, X, *args, **options)

    def _set(self, name: str, value: Any) -> None:
        raise NotImplementedError

    def _clone(self) -> Any:
        return type(self)(clone(self.estimator), self._grid, **self._options)


class _Copies(Estimator):
    """It fits a copy of its estimator to each class, or to each column of the targets."""

    _leading = ("estimator",)
    _needs_columns = False

    def fit(self, X: Any, y: Any) -> Any:
        same_samples(X, y)
        self._targets, self._copy = table(y) if self._needs_columns else kit.outline(y), clone(self.estimator)
        ask(self._copy, "fit", X, kit.some_array(None, (len(self._targets),)))
        return self

    def predict(self, X: Any) -> Any:
        ask(self._copy, "predict", X)
        is_plain = self._needs_columns or self._targets.ndim == 1
        return kit.some_array(None, (len(X), *self._targets.shape[1:])) if is_plain else kit.unknown()


class _Committee(Estimator):
    """Each member is asked, so what one of them refuses is an error."""

    _leading = ("estimators",)

    def fit(self, X: Any, y: Any) -> Any:
        self._members = [clone(each) for _, each in self.estimators if not isinstance(each, str)]
        for each in self._members:
            ask(each, "fit", X, column(y))
        return self

    def predict(self, X: Any) -> Any:
        votes = [ask(each, "predict", X) for each in self._members]
        return kit.some_array(None, (len(votes[0]),))


family(ensemble, _Committee, "VotingClassifier VotingRegressor")
family(multiclass, _Copies, "OneVsRestClassifier")
family(multioutput, _Copies, "MultiOutputRegressor MultiOutputClassifier", _needs_columns=True)
