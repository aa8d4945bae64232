"""Users' own estimators, transformers side by side, and data sets as tables, held against the real library."""

import pytest

from tests.libraries.oracle import Oracle
from tests.libraries.tables import table_tests

datasets = pytest.importorskip("sklearn.datasets")
HEAD = """
    import numpy as np, pandas as pd
    from sklearn import datasets
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
    from sklearn.compose import ColumnTransformer, make_column_transformer
    from sklearn.decomposition import PCA
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils.validation import check_array, check_is_fitted, check_X_y
    X, y = np.random.default_rng(0).random((12, 3)), np.arange(12.0)
    df = pd.DataFrame(X, columns=["a", "b", "c"])
    class First(BaseEstimator, TransformerMixin):
        def __init__(self, k=2): self.k = k
        def fit(self, X, y=None): return self
        def transform(self, X): return X[:, :self.k]
    class Linear(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            X, y = check_X_y(X, y)
            self.w_ = X.T @ y
            return self
        def predict(self, X):
            check_is_fitted(self)
            return check_array(X) @ self.w_
    class Ones(ClassifierMixin, BaseEstimator):
        def predict(self, X): return np.ones(len(X))
"""
SETS = "iris", "wine", "breast_cancer", "diabetes", "digits"
EXACT = [
    *(f"d = datasets.load_{name}(as_frame=True); d.data.values, d.target.values, d.frame.values" for name in SETS),
    *(f"datasets.load_{name}().feature_names" for name in ("wine", "diabetes", "digits", "linnerud")),
    "First().fit_transform(X), make_pipeline(First(1), StandardScaler()).fit(X).transform(X[:2])",
]
SOUND = {
    "datasets.load_wine().feature_names[-3], datasets.load_diabetes().feature_names[2]": "('hue', 'bmi')",
    "make_pipeline(First(), Linear()).fit(X, y).predict(X).shape, Linear().fit(X, y).w_.shape": "((12,), (3,))",
    "m = First(); m.set_params(k=1); m.transform(X)": "Any",
    "clone(First(1)).transform(X)": "Any",
    "m = Pipeline([('f', First())]); m.set_params(f__k=1); m.fit_transform(X)": "Any",
    "ColumnTransformer([('p', PCA(1), ['a', 'b']), ('q', 'passthrough', ['a'])]).fit_transform(df).shape": "(12, 2)",
    "ColumnTransformer([('p', 'drop', [0, -3])], remainder='passthrough').fit(X).transform(X[:5]).shape": "(5, 2)",
    "make_column_transformer((PCA(1), ['a', 'b']), remainder='passthrough').fit_transform(df).shape": "(12, 2)",
    "ColumnTransformer([('p', StandardScaler(), [True, False, True])]).fit_transform(X).shape": "(12, int)",
    "m = make_pipeline(ColumnTransformer([('p', PCA(1), [0, 1])]), Ridge())\n"
    "search = GridSearchCV(m, {'columntransformer__p__n_components': [2]})\n"
    "search.fit(X, y).best_estimator_[0].transform(X).shape": "(12, int)",
    "FeatureUnion([('a', PCA(2)), ('b', StandardScaler())]).fit(X).transform(X[:2]).shape": "(2, 5)",
}
FAILS = {
    "Linear().fit(X, y).predict(X.T)": "12 is not 3",
    "Linear().fit(y, y)": "expected a 2D array",
    "Linear().fit(X, y).score(X, y[1:])": "11 and 12",
    "Ones().score(X, y[1:])": "11 and 12",
    "make_pipeline(First(), Ridge()).fit(df, y)": "use iloc",
    "ColumnTransformer([('s', StandardScaler(), 'a')]).fit(df)": "expected a 2D array",
    "ColumnTransformer([('s', StandardScaler(), ['d'])]).fit(df)": "no column 'd'",
    "datasets.load_iris(as_frame=True).data['target']": "no column 'target'",
}


@pytest.mark.parametrize("name", SETS)
def test_the_columns_of_a_data_set(tmp_path, name):
    names = getattr(datasets, f"load_{name}")().feature_names
    Oracle(tmp_path, HEAD).exact(f"datasets.load_{name}(as_frame=True).frame[{list(map(str, names))}].values")


test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
