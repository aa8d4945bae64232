"""scipy.spatial.transform."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.callbacks import floats

transform = kit.Library("scipy.spatial.transform")


def _leading(value: Any, last: Any, what: str) -> Any:
    """The axes before those of one vector or matrix."""
    shape = kit.outline(value).shape
    for size, needed in zip(shape[-len(last) :], last):
        kit.need_equal(size, needed, "{2} must have a shape that ends in {3}, not {4}", what, last, shape)
    return shape[: -len(last)]


@transform.code()
@kit.steady
class Rotation:
    """One rotation, or an array of them."""

    def __init__(self, *, shape: Any) -> None:
        self._shape = shape

    @staticmethod
    def from_quat(quat: Any, *, scalar_first: Any = False) -> Any:
        return Rotation(shape=_leading(quat, (4,), "the quaternions"))

    @staticmethod
    def from_matrix(matrix: Any) -> Any:
        return Rotation(shape=_leading(matrix, (3, 3), "the matrices"))

    @staticmethod
    def from_rotvec(rotvec: Any, degrees: Any = False) -> Any:
        return Rotation(shape=_leading(rotvec, (3,), "the vectors"))

    @staticmethod
    def from_euler(seq: Any, angles: Any, degrees: Any = False) -> Any:
        """Versions differ on a vector of angles about one axis."""
        if len(seq) > 1:
            return Rotation(shape=_leading(angles, (len(seq),), "the angles"))
        return Rotation(shape=()) if kit.outline(angles).ndim == 0 else kit.unknown()

    def as_quat(self, canonical: Any = False, *, scalar_first: Any = False) -> Any:
        return floats(*self._shape, 4)

    def as_matrix(self) -> Any:
        return floats(*self._shape, 3, 3)

    def as_rotvec(self, degrees: Any = False) -> Any:
        return floats(*self._shape, 3)

    def as_euler(self, seq: Any, degrees: Any = False) -> Any:
        return self.as_rotvec()

    def apply(self, vectors: Any, inverse: Any = False) -> Any:
        return floats(*np.broadcast_shapes(self._shape, _leading(vectors, (3,), "the vectors")), 3)

    def inv(self) -> Any:
        return self

    def __mul__(self, other: Any) -> Any:
        return Rotation(shape=np.broadcast_shapes(self._shape, other._shape))
