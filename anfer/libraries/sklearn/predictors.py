"""Trees, ensembles, naive Bayes, neural networks, discriminant analysis and kernel ridge regression."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, family, gives_arrays, readers
from anfer.libraries.sklearn.supervised import Classifier, Detector, Incremental, Predictor, Ranking, Regressor
from anfer.libraries.sklearn.validation import double, need_at_most, whole

tree, ensemble = kit.Library("sklearn.tree"), kit.Library("sklearn.ensemble")
naive_bayes, neural_network = kit.Library("sklearn.naive_bayes"), kit.Library("sklearn.neural_network")
discriminant_analysis = kit.Library("sklearn.discriminant_analysis")
kernel_ridge = kit.Library("sklearn.kernel_ridge")


class _TreeRegressor(Ranking, Regressor):
    _outputs, _leading = "several", ("n_estimators",)


class _TreeClassifier(Ranking, Classifier):
    _outputs, _leading = "several", ("n_estimators",)


class _OnlineClassifier(Classifier, Incremental):
    pass


class _OnlineRegressor(Regressor, Incremental):
    pass


def _boosted(self: Any, X: Any) -> Any:
    weak = self._options.get("estimator")
    if not (weak is None or (kit.is_known(weak) and isinstance(weak, Predictor))):
        raise NotImplementedError  # the samples may have any rank that it takes
    return Estimator._learn(self, X)


family(tree, _TreeRegressor, "DecisionTreeRegressor ExtraTreeRegressor")
family(tree, _TreeClassifier, "DecisionTreeClassifier ExtraTreeClassifier")
family(ensemble, _TreeRegressor, "RandomForestRegressor ExtraTreesRegressor")
family(ensemble, _TreeClassifier, "RandomForestClassifier ExtraTreesClassifier")
family(ensemble, _TreeRegressor, "GradientBoostingRegressor", _outputs="one")
family(ensemble, _TreeClassifier, "GradientBoostingClassifier", _outputs="one", _least_classes=2)
family(ensemble, Regressor, "HistGradientBoostingRegressor", _leading=("loss",))
family(ensemble, Regressor, "AdaBoostRegressor", _leading=("estimator",), _learn=_boosted)
family(ensemble, Classifier, "AdaBoostClassifier", _leading=("estimator",), _learn=_boosted)
family(ensemble, Classifier, "HistGradientBoostingClassifier", _leading=("loss",))
family(ensemble, Classifier, "BaggingClassifier", _leading=("estimator",))
family(ensemble, Detector, "IsolationForest")
readers(tree, "plot_tree export_text export_graphviz")
family(naive_bayes, _OnlineClassifier, "GaussianNB MultinomialNB BernoulliNB ComplementNB")
family(neural_network, _OnlineRegressor, "MLPRegressor", _outputs="several", _leading=("loss",))
family(kernel_ridge, Regressor, "KernelRidge", _outputs="as given", _leading=("alpha",))
family(discriminant_analysis, Classifier, "QuadraticDiscriminantAnalysis", _least_classes=2)


@neural_network.code()
class MLPClassifier(_OnlineClassifier):
    _outputs, _leading = "several", ("hidden_layer_sizes", "activation")

    def predict_proba(self, X: Any) -> Any:
        """One class has two columns."""
        return kit.some_array(None, (len(self._check(X)), None))


@discriminant_analysis.code()
class LinearDiscriminantAnalysis(Classifier):
    def _fit(self, X: Any) -> None:
        need_at_most(whole(self._options.get("n_components")), X.shape[1], "{} components are asked of {} features")

    def predict_proba(self, X: Any) -> Any:
        return kit.some_array(None, (len(self._check(X)), None))

    def transform(self, X: Any) -> Any:
        """Collinear data give fewer components than were asked for."""
        X = self._check(X)
        return kit.some_array(double(X, self._fitted), (len(X), None)) if gives_arrays() else kit.unknown()

    def fit_transform(self, X: Any, y: Any) -> Any:
        return self.fit(X, y).transform(X)
