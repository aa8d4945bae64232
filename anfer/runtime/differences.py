"""Checking gradients against finite differences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anfer.ir.errors import refusal
from anfer.ops.nests import leaves, rebuilt
from anfer.runtime.gradients import grad

_DIRECTIONS = 2


def check_grads(
    fun: Callable[..., Any],
    args: Sequence[Any],
    order: int = 1,
    *,
    argnums: int | Sequence[int] | None = None,
    eps: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    """Raise `AnferError` unless the derivatives up to `order` agree with central differences in random directions.

    The result may be any nest of arrays. By default all arguments that hold only floats are checked, with a step and
    tolerances that suit the least precise of them.
    """
    if not isinstance(args, tuple | list) or order < 1:
        raise refusal("usage", "check_grads takes a function, a tuple of its arguments, and an order of 1 or more")
    if argnums is None:
        argnums = [i for i, arg in enumerate(args) if (found := leaves(arg, arg)) and all(map(_is_real, found))]
    chosen = (argnums,) if isinstance(argnums, int) else tuple(argnums)
    if not chosen:
        raise refusal("usage", "check_grads found no argument that holds only floats")
    point, rng = tuple(args[i] for i in chosen), np.random.default_rng(0)
    precision = max([float(np.finfo(np.asarray(x).dtype).eps) for x in leaves(point, point) if _is_real(x)] or [1.0])
    step, tolerance = eps or precision ** (1 / 3), 4 * precision ** (1 / 3)
    for level in range(1, order + 1):
        result = fun(*_moved(args, chosen, None, 0))
        weights = [rng.normal(size=np.shape(y)) if _is_real(y) else None for y in leaves(result, result)]
        scalar = _projected(fun, weights)
        fun = grad(scalar, chosen)
        gradient = fun(*_moved(args, chosen, None, 0))
        for _ in range(_DIRECTIONS):
            way = [rng.normal(size=np.shape(x)) for x in leaves(point, point)]
            found = float(sum(np.sum(g * d) for g, d in zip(leaves(gradient, point), way)))
            ahead, behind = (float(scalar(*_moved(args, chosen, way, sign * step))) for sign in (1, -1))
            expected = (ahead - behind) / (2 * step)
            allowed = (tolerance if atol is None else atol) + (tolerance if rtol is None else rtol) * abs(expected)
            if not abs(found - expected) <= allowed:
                problem = f"the derivative of order {level} is {found:.9g}, but finite differences give {expected:.9g}"
                raise refusal("wrong-gradient", problem)


def _is_real(leaf: Any) -> bool:
    return bool(np.asarray(leaf).dtype.kind == "f")


def _moved(args: Sequence[Any], chosen: Sequence[int], way: Sequence[Any] | None, step: float) -> list[Any]:
    """Copies, since the function may write into its arguments."""
    moved = [rebuilt(arg, [np.copy(x) if isinstance(x, np.ndarray) else x for x in leaves(arg, arg)]) for arg in args]
    directions = iter(way or ())
    for i in chosen if way else ():
        shifted = [(x, x + step * next(directions)) for x in leaves(args[i], args[i])]
        moved[i] = rebuilt(
            args[i], [np.array(y, x.dtype) if isinstance(x, np.ndarray) else type(x)(y) for x, y in shifted]
        )
    return moved


def _projected(fun: Callable[..., Any], weights: Sequence[Any]) -> Callable[..., Any]:
    def scalar(*args: Any) -> Any:
        result, total = fun(*args), 0.0
        for y, weight in zip(leaves(result, result), weights):
            if weight is not None:
                total = total + np.sum(y * weight)
        return total

    scalar.__module__, scalar.__anfer_model__ = getattr(fun, "__module__", __name__), scalar  # type: ignore[attr-defined]
    return scalar
