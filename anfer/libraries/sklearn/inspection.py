"""Functions and displays that look at a fitted estimator."""

from typing import Any

from anfer import kit
from anfer.libraries.sklearn.base import family, readers

inspection, metrics = kit.Library("sklearn.inspection"), kit.Library("sklearn.metrics")


class _Display:
    def __init__(self, *args: Any, **options: Any) -> None:
        kit.read(args, options)

    @staticmethod
    def from_estimator(*args: Any, **options: Any) -> Any:
        return kit.read(args, options)


readers(inspection, "permutation_importance partial_dependence")
family(inspection, _Display, "DecisionBoundaryDisplay PartialDependenceDisplay")
family(metrics, _Display, "ConfusionMatrixDisplay RocCurveDisplay PrecisionRecallDisplay")
