"""scikit-learn's data sets, splits and metrics, held against the real ones."""

import pytest

from tests.libraries.tables import table_tests

pytest.importorskip("sklearn")
HEAD = """
    import numpy as np
    from sklearn import datasets, metrics, model_selection, utils
    from sklearn.linear_model import Ridge
    from sklearn.metrics import pairwise
    from sklearn.model_selection import KFold, cross_val_score, train_test_split
    rng = np.random.default_rng(0)
    X, Z, y, Y, c = rng.random((36, 4)), rng.random((7, 4)), rng.random(36), rng.random((36, 2)), np.arange(36) % 2
"""
CLASSIFIED = "iris", "wine", "breast_cancer", "digits"
NUMBER = "f64 | float"
ERRORS = """mean_squared_error root_mean_squared_error mean_absolute_error median_absolute_error mean_squared_log_error
mean_absolute_percentage_error r2_score explained_variance_score max_error"""
SCORES = """accuracy_score balanced_accuracy_score precision_score recall_score f1_score jaccard_score matthews_corrcoef
hamming_loss zero_one_loss roc_auc_score log_loss adjusted_rand_score adjusted_mutual_info_score
normalized_mutual_info_score homogeneity_score v_measure_score"""
PAIRS = """pairwise_distances euclidean_distances manhattan_distances cosine_distances cosine_similarity rbf_kernel
linear_kernel polynomial_kernel"""


EXACT = [
    *(f"datasets.load_{name}(return_X_y=True)" for name in ("iris", "wine", "breast_cancer", "diabetes", "linnerud")),
    *(f"datasets.make_{name}(30)" for name in ("classification", "regression", "blobs", "moons", "circles")),
    *(f"datasets.make_{name}(30)" for name in ("swiss_roll", "s_curve", "friedman1")),
    *(f"pairwise.{name}(X, Z), pairwise.{name}(Z)" for name in PAIRS.split()),
    "d = datasets.load_digits(); print(d.DESCR, d.keys()); d.data, d['target'], d.images",
    *(f"d = datasets.load_{name}(); np.ones((len(d.target_names), len(d.feature_names)))" for name in CLASSIFIED),
    "datasets.load_iris().feature_names, np.ones(len(datasets.load_linnerud().feature_names))",
    "datasets.load_sample_image('china.jpg')",
    "datasets.make_regression(9, 1, coef=True), datasets.make_regression(9, 3, n_targets=2, coef=True)",
    "datasets.make_blobs([3, 4], centers=[[0, 0, 0], [1, 1, 1]]), datasets.make_moons((3, 4))",
    "datasets.make_classification(101, weights=[0.3, 0.3])",
    "train_test_split(X, c)",
    "train_test_split(X, y, test_size=0.3, stratify=c), train_test_split(Y, train_size=0.3)",
    "train_test_split(X, test_size=5, train_size=0.5)",
    "a, b = train_test_split(list(y), test_size=0.1); np.array(a), np.array(b)",
    "utils.shuffle(X, y), utils.shuffle(X, n_samples=3), utils.resample(y, n_samples=50)",
    "[X[test] for train, test in KFold(5, shuffle=True).split(X)]",
    "[X[train] for train, test in model_selection.StratifiedKFold(5).split(X, c)]",
    "list(model_selection.ShuffleSplit(2).split(X)), next(model_selection.LeaveOneOut().split(X))",
    "list(model_selection.StratifiedShuffleSplit(1, test_size=0.2).split(X, c))",
    "cross_val_score(Ridge(), X, y), cross_val_score(Ridge(), X, y, cv=KFold(3), scoring='r2')",
    "cross_val_score(Ridge(), X, y, cv=model_selection.RepeatedKFold(n_splits=2, n_repeats=2))",
    "cross_val_score(Ridge(), X, c, cv=model_selection.RepeatedStratifiedKFold(n_splits=2, n_repeats=2))",
    "cross_val_score(Ridge(), Z, y[:7], cv=model_selection.LeaveOneOut())",
    "model_selection.cross_val_predict(Ridge(), X, Y, cv=2)",
    "metrics.confusion_matrix(c, c, labels=[0, 1, 2]), metrics.pairwise_distances(X, metric='cosine')",
]
SOUND = {
    **{f"metrics.{name}(y, y[:, None])": NUMBER for name in ERRORS.split()},
    **{f"metrics.{name}(c, c)": NUMBER for name in SCORES.split()},
    **{f"metrics.{name}_score(X, c)": NUMBER for name in ("silhouette", "calinski_harabasz", "davies_bouldin")},
    "metrics.accuracy_score(['a', 'b'], ['a', 'a'])": NUMBER,
    "metrics.fbeta_score(c, c, beta=2, average=None)": "f64[_]",
    "metrics.auc(np.sort(y), y)": NUMBER,
    "metrics.silhouette_samples(X, c).shape": "(36,)",
    "metrics.classification_report(c, c)": "str",
    "metrics.confusion_matrix(c, c)": "i64[_, _]",
    "metrics.roc_curve(c, y)": "(f64[_], f64[_], Any)",
    "metrics.precision_recall_curve(c, y)": "(f64[_], f64[_], Any)",
    "KFold(9).split(Z); 1": "1",
    "datasets.load_digits(n_class=3).data": "f64[_, 64]",
    "train_test_split(X[y > 0.5])": "[f64[_, 4], f64[_, 4]]",
    "next(model_selection.TimeSeriesSplit(3).split(X))": "(i64[_], i64[_])",
    "next(model_selection.GroupKFold(2).split(X, y, c))": "(i64[_], i64[_])",
    "model_selection.validation_curve(Ridge(), X, y, param_name='alpha', param_range=[1, 2])[1].shape": "(2, 5)",
    "model_selection.learning_curve(Ridge(), X, y, cv=3)[2].shape": "(int, 3)",
}
FAILS = {
    "train_test_split(X, y[1:])": "inconsistent numbers of samples: 36 and 35",
    "train_test_split(X, test_size=40)": "do not split",
    "a, b, p, q = train_test_split(X, y)\nRidge().fit(a, b)": "27 and 9",
    "utils.shuffle(X, Z)": "inconsistent",
    "list(KFold(9).split(Z))": "9 folds are asked of 7 samples",
    "list(model_selection.StratifiedKFold().split(X, Y > 0.5))": "1D",
    "cross_val_score(Ridge(), y, y)": "expected a 2D array",
    "cross_val_score(Ridge(), Z, y[:7], cv=10)": "10 folds",
    "model_selection.cross_validate(Ridge(), Z, y)": "inconsistent",
    "metrics.mean_squared_error(y, Y)": "different numbers of outputs: 1 and 2",
    "metrics.r2_score(y, y[1:])": "inconsistent",
    "metrics.r2_score(X[None], X[None])": "1D or 2D",
    "metrics.accuracy_score(c, Y)": "different numbers of outputs",
    "metrics.confusion_matrix(c, c[1:])": "inconsistent",
    "metrics.precision_recall_fscore_support(c, c[1:])": "inconsistent",
    "metrics.average_precision_score(c, y[1:])": "inconsistent",
    "metrics.roc_curve(c, Y)": "1D",
    "metrics.roc_auc_score(c, Y)": "1D",
    "from sklearn.svm import SVC\nmetrics.roc_curve(c, SVC(probability=True).fit(X, c).predict_proba(X))": "1D",
    "metrics.silhouette_score(y, c)": "expected a 2D array",
    "pairwise.cosine_similarity(y, y)": "expected a 2D array",
    "pairwise.euclidean_distances(X, Y)": "X has 4 features, but Y has 2",
    **{
        f"metrics.{name}Display.from_predictions(c, c[1:])": "36 and 35"
        for name in ("ConfusionMatrix", "RocCurve", "PrecisionRecall")
    },
}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
