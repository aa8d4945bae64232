"""The common distributions. The shape of a sample is that of the batch, followed by that of one event."""

from __future__ import annotations

from typing import Any

from anfer import kit
from anfer.kit import DType, Shape, Tensor, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import primitive, torch
from anfer.libraries.torch.values import Operand, Ranked, as_operand, at_least, tensor


def _float_of(*given: Tensor) -> DType | None:
    """Numbers take the dtype of the tensors. How a mixture of dtypes is promoted varies with the method."""
    found = {each.dtype for each in given if each.subclass != dtypes.NUMBER} or {dtypes.F32}
    dtype = found.pop()
    return dtype if dtype and dtype.kind == "f" and not found else None


@primitive
def _broadcast(*parameters: Value) -> Tensor:
    given = [as_operand(each) for each in parameters]
    return tensor(_float_of(*given), kit.broadcast(*[each.shape for each in given]))


@primitive
def _without_last(input: Ranked, count: int) -> Tensor:
    return tensor(input.dtype, at_least(input, count, "the parameter")[: len(input.shape) - count])


@primitive
def _centres(loc: Ranked, matrix: Ranked) -> Tensor:
    batch = kit.broadcast(at_least(loc, 1, "loc")[:-1], at_least(matrix, 2, "the matrix")[:-2])
    return tensor(_float_of(loc, matrix), None if batch is None else (*batch, loc.shape[-1]))


@primitive
def _sampled(point: Tensor, sample_shape: Shape, is_index: bool) -> Tensor:
    shape = None if point.shape is None or sample_shape is None else (*sample_shape, *point.shape)
    return tensor(dtypes.I64 if is_index else point.dtype, shape)


@primitive
def _paired(point: Tensor, value: Operand) -> Tensor:
    is_integral = value.dtype is not None and value.dtype.kind in "biu"
    return tensor(point.dtype if is_integral else _float_of(point, value), kit.broadcast(point.shape, value.shape))


class Distribution:
    """`_point` has the shape of one sample and the dtype of the parameters. Its last `_rank` axes are an event."""

    _point: Any
    _rank = 0
    _is_index = False

    def sample(self, sample_shape: Any = ()) -> Any:
        return _sampled(self._point, sample_shape, self._is_index)

    rsample = sample

    def log_prob(self, value: Any) -> Any:
        return _without_last(_paired(self._point, value), self._rank)

    def entropy(self) -> Any:
        return _without_last(self._point, self._rank)

    def __getattr__(self, name: str) -> Any:
        return _broadcast(self._point) if name in ("mean", "stddev", "variance") else kit.unknown()


class Normal(Distribution):
    def __init__(self, loc: Any, scale: Any, validate_args: Any = None) -> None:
        self._point = _broadcast(loc, scale)
        self.loc, self.scale = _broadcast(loc, scale), _broadcast(loc, scale)


class Uniform(Distribution):
    def __init__(self, low: Any, high: Any, validate_args: Any = None) -> None:
        self._point = _broadcast(low, high)


class Beta(Distribution):
    def __init__(self, concentration1: Any, concentration0: Any, validate_args: Any = None) -> None:
        self._point = _broadcast(concentration1, concentration0)


def _chances(probs: Any, logits: Any) -> Any:
    return _broadcast(logits if probs is None else probs)


class Bernoulli(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        self._point = _chances(probs, logits)
        self.probs, self.logits = _broadcast(self._point), _broadcast(self._point)


class Categorical(Distribution):
    _is_index = True

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        self.probs, self.logits = _chances(probs, logits), _chances(probs, logits)
        self._point = _without_last(self.probs, 1)


class MultivariateNormal(Distribution):
    _rank = 1

    def __init__(
        self,
        loc: Any,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: Any = None,
    ) -> None:
        other = scale_tril if precision_matrix is None else precision_matrix
        self._point = _centres(loc, other if covariance_matrix is None else covariance_matrix)


class Independent(Distribution):
    def __init__(self, base_distribution: Any, reinterpreted_batch_ndims: Any, validate_args: Any = None) -> None:
        if not (kit.is_known(base_distribution) and isinstance(base_distribution, Distribution)):
            raise NotImplementedError
        self.base_dist, self._rank = base_distribution, base_distribution._rank + reinterpreted_batch_ndims
        self._point, self._is_index = base_distribution._point, base_distribution._is_index


def kl_divergence(p: Any, q: Any) -> Any:
    if not (kit.is_known(p) and kit.is_known(q) and isinstance(p, Distribution) and isinstance(q, Distribution)):
        raise NotImplementedError
    return _broadcast(p.entropy(), q.entropy())


_MODULES: dict[str, Any] = {"normal": Normal, "uniform": Uniform, "beta": Beta, "bernoulli": Bernoulli}
_MODULES |= {"categorical": Categorical, "multivariate_normal": MultivariateNormal}
_MODULES |= {"independent": Independent, "kl": kl_divergence}
for _module, _member in _MODULES.items():
    for _place in ("distributions", f"distributions.{_module}"):
        torch.members[f"{_place}.{_member.__name__}"] = _member
