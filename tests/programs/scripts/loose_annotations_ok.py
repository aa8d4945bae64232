from __future__ import annotations

from typing import Callable, Optional, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def norm(x: NDArray[np.float64]) -> float:
    return np.sqrt((x**2).sum())


def scaled(x: float, by: int = 2) -> float:
    return x * by


def unused_centre(points: ArrayLike, weights: Optional[Sequence[float]] = None) -> np.ndarray:
    points = np.asarray(points)
    if weights is None:
        return points.mean(axis=0)
    return np.asarray(weights) @ points / sum(weights)


def unused_apply(f: Callable, rows: list[np.ndarray], shape: tuple[int]) -> tuple[np.ndarray, int]:
    return np.stack([f(row) for row in rows]).reshape(shape[0], shape[1]), len(rows)


def unused_count(mask: NDArray[np.bool_], limit: int = None) -> int:
    return mask.sum() if limit is None else min(mask.sum(), limit)


def unused_mask(x: NDArray[np.float32]) -> NDArray[np.bool_]:
    return x > 0


def unused_unit(x: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    if size == 0:
        return np.array([])
    return x / norm(x)


print(norm(scaled(np.ones(3))))
