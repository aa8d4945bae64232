"""sklearn.metrics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.validation import column, double, same_samples, some_count, table

metrics, pairwise = kit.Library("sklearn.metrics"), kit.Library("sklearn.metrics.pairwise")


@kit.intrinsic
def _need_alike(y_true: kit.Value, y_pred: kit.Value) -> kit.Value:
    """A vector counts as a column."""
    shapes = [shape for y in (y_true, y_pred) if (shape := kit.any_array(y).shape) is not None]
    for shape in shapes:
        if len(shape) not in (1, 2):
            raise kit.Fault(ValueError, "shape", f"expected a 1D or 2D array, got the shape {kit.show_shape(shape)}")
    if len(shapes) == 2:
        (n, k, *_), (m, j, *_) = ((*shape, 1) for shape in shapes)
        kit.same_size(n, m, f"the inputs have inconsistent numbers of samples: {n} and {m}")
        kit.same_size(k, j, f"y_true and y_pred have different numbers of outputs: {k} and {j}")
    return kit.NONE


def _comparison(name: str, result: Callable[[Any], Any]) -> None:
    def compare(y_true: Any, y_pred: Any, **options: Any) -> Any:
        _need_alike(kit.outline(y_true), kit.outline(y_pred))
        return result(options)

    compare.__name__ = name
    metrics.code()(compare)


def _error(options: Any) -> Any:
    """Its dtype follows the inputs' in some versions."""
    return kit.unknown() if "multioutput" in options else kit.some_number()


def _score(options: Any) -> Any:
    if options.get("average", "binary") is None:
        return kit.some_array(np.float64, (None,))
    return kit.some_number() if options.get("normalize", True) else kit.unknown()


def _unknown(options: Any) -> Any:
    return kit.unknown()


def _report(options: Any) -> Any:
    return kit.unknown() if options.get("output_dict") else f"{kit.unknown()}\n"


def _confusions(options: Any) -> Any:
    count = some_count() if options.get("labels") is None else len(options["labels"])
    is_counted = options.get("normalize") is None and options.get("sample_weight") is None
    return kit.some_array(np.int64 if is_counted else None, (count, count))


for _names, _result in {
    """mean_squared_error root_mean_squared_error mean_absolute_error median_absolute_error mean_squared_log_error
    mean_absolute_percentage_error r2_score explained_variance_score max_error""": _error,
    """accuracy_score balanced_accuracy_score precision_score recall_score f1_score fbeta_score jaccard_score
    matthews_corrcoef hamming_loss zero_one_loss""": _score,
    "classification_report": _report,
    "precision_recall_fscore_support": _unknown,
    "confusion_matrix": _confusions,
}.items():
    for _name in _names.split():
        _comparison(_name, _result)


@metrics.code()
def roc_auc_score(y_true: Any, y_score: Any, **options: Any) -> Any:
    same_samples(y_true, y_score)
    if kit.outline(y_true).ndim == 1 and options.get("multi_class", "raise") == "raise":
        column(y_score)
    return kit.unknown() if options.get("average", "macro") is None else kit.some_number()


@metrics.code()
def log_loss(y_true: Any, y_pred: Any, **options: Any) -> Any:
    same_samples(y_true, y_pred)
    return kit.some_number()


@metrics.code()
def average_precision_score(y_true: Any, y_score: Any, **options: Any) -> Any:
    same_samples(y_true, y_score)
    return kit.unknown()


@metrics.code()
def roc_curve(y_true: Any, y_score: Any, **options: Any) -> Any:
    same_samples(column(y_true), column(y_score))
    shape = (some_count(),)
    return kit.some_array(np.float64, shape), kit.some_array(np.float64, shape), kit.some_array(None, shape)


@metrics.code()
def precision_recall_curve(y_true: Any, y_score: Any, **options: Any) -> Any:
    same_samples(column(y_true), column(y_score))
    count = some_count()
    precision, recall = kit.some_array(np.float64, (count + 1,)), kit.some_array(np.float64, (count + 1,))
    return precision, recall, kit.some_array(None, (count,))


@metrics.code()
def auc(x: Any, y: Any) -> Any:
    same_samples(column(x), column(y))
    return kit.some_number()


def _agreement(name: str) -> None:
    def agree(labels_true: Any, labels_pred: Any, **options: Any) -> Any:
        same_samples(labels_true, labels_pred)
        return kit.some_number()

    agree.__name__ = name
    metrics.code()(agree)


def _separation(name: str) -> None:
    def separate(X: Any, labels: Any, **options: Any) -> Any:
        kit.read(options)
        count = same_samples(table(X), column(labels))
        return kit.some_array(None, (count,)) if name == "silhouette_samples" else kit.some_number()

    separate.__name__ = name
    metrics.code()(separate)


def _pairs(name: str) -> None:
    def between(X: Any, Y: Any = None, metric: Any = "euclidean", **options: Any) -> Any:
        if callable(metric) or metric == "precomputed" or "dense_output" in options:
            raise NotImplementedError
        X = table(X)
        Y = X if Y is None else table(Y)
        kit.need_equal(X.shape[1], Y.shape[1], "X has {} features, but Y has {}")
        return kit.some_array(double(X, Y), (len(X), len(Y)))

    between.__name__ = name
    pairwise.code()(between)


for _name in ("adjusted_rand", "adjusted_mutual_info", "normalized_mutual_info", "homogeneity", "v_measure"):
    _agreement(f"{_name}_score")
for _name in ("silhouette_score", "silhouette_samples", "calinski_harabasz_score", "davies_bouldin_score"):
    _separation(_name)
for _name in ("pairwise", "euclidean", "manhattan", "cosine"):
    _pairs(f"{_name}_distances")
for _name in ("cosine_similarity", "rbf_kernel", "linear_kernel", "polynomial_kernel"):
    _pairs(_name)
for _name in ("pairwise_distances", "euclidean_distances"):
    metrics.code()(pairwise.members[_name])
