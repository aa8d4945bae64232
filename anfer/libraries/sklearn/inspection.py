"""Functions and displays that look at a fitted estimator."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.sklearn.base import family, readers
from anfer.libraries.sklearn.validation import same_samples, table

inspection, metrics = kit.Library("sklearn.inspection"), kit.Library("sklearn.metrics")


class _Display:
    def __init__(self, *args: Any, **options: Any) -> None:
        kit.read(args, options)

    @staticmethod
    def from_estimator(*args: Any, **options: Any) -> Any:
        return kit.read(args, options)

    @staticmethod
    def from_predictions(y_true: Any, y_pred: Any, **options: Any) -> Any:
        same_samples(y_true, y_pred)
        return kit.read(options)


@inspection.code()
def permutation_importance(
    estimator: Any, X: Any, y: Any, *, n_repeats: Any = 5, scoring: Any = None, **options: Any
) -> Any:
    """Several scorings give a dict."""
    kit.read(estimator, scoring, options)
    if not (scoring is None or isinstance(scoring, str)):
        return kit.unknown()
    same_samples(X, y)
    each = kit.some_array(np.float64, (table(X).shape[1], n_repeats))
    return Bunch(importances=each, importances_mean=each.mean(1), importances_std=each.std(1))


readers(inspection, "partial_dependence")
family(inspection, _Display, "DecisionBoundaryDisplay PartialDependenceDisplay")
family(metrics, _Display, "ConfusionMatrixDisplay RocCurveDisplay PrecisionRecallDisplay")
