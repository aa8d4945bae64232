"""sklearn.gaussian_process."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.sklearn.base import Estimator, family
from anfer.libraries.sklearn.supervised import Classifier, Regressor

gaussian_process = kit.Library("sklearn.gaussian_process")
kernels = kit.Library("sklearn.gaussian_process.kernels")


class _Kernel:
    """`_on_vectors` is false of a kernel that takes samples of any kind, and is not known of a user's."""

    _on_vectors: Any = True

    def __init__(self, *args: Any, **options: Any) -> None:
        kit.read(args, options)

    def __add__(self, other: Any) -> Any:
        return self if self._on_vectors or not isinstance(other, _Kernel) else other

    def __pow__(self, exponent: Any) -> Any:
        return self

    __radd__ = __mul__ = __rmul__ = __add__


family(kernels, _Kernel, "RBF Matern RationalQuadratic ExpSineSquared DotProduct")
family(kernels, _Kernel, "ConstantKernel WhiteKernel", _on_vectors=False)


class _Process(Estimator):
    _leading: tuple[str, ...] = ("kernel",)

    def _learn(self, X: Any) -> Any:
        kernel = self._options.get("kernel")
        if kernel is not None and not (kit.is_known(kernel) and kernel._on_vectors):
            raise NotImplementedError
        return super()._learn(X)


@gaussian_process.code()
class GaussianProcessRegressor(_Process, Regressor):
    _outputs = "several"

    def _check(self, X: Any) -> Any:
        if not self._is_ready:
            raise NotImplementedError  # it predicts from the prior
        return super()._check(X)

    def predict(self, X: Any, return_std: Any = False, return_cov: Any = False) -> Any:
        mean = super().predict(X)
        if return_cov:
            return mean, kit.some_array(np.float64, (len(mean), *mean.shape))
        return (mean, kit.some_array(np.float64, mean.shape)) if return_std else mean

    def sample_y(self, X: Any, n_samples: Any = 1, random_state: Any = 0) -> Any:
        return kit.some_array(np.float64, (*super().predict(X).shape, n_samples))


@gaussian_process.code()
class GaussianProcessClassifier(_Process, Classifier):
    _least_classes = 2
