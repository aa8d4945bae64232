"""Operands of scipy.linalg, most of whose functions take a stack of matrices too."""

from anfer import kit
from anfer.kit import UNKNOWN, Array, Size, Value
from anfer.libraries.scipy.arguments import DType, floating, refuse_if

linalg = kit.Library("scipy.linalg")


class Matrix:
    """With `lenient`, a number or a vector counts as one row."""

    def __init__(self, value: Value, square: bool = False, lenient: bool = False) -> None:
        self.array = kit.any_array(value)
        self.dtype, shape = floating(self.array), self.array.shape
        self.stack: kit.Shape = None
        self.rows: Size = UNKNOWN
        self.columns: Size = UNKNOWN
        if shape is None:
            return
        problem = f"a {'square ' * square}matrix is needed, not the shape {kit.show_shape(shape)}"
        refuse_if(len(shape) < 2 and not lenient, problem)
        self.stack, (self.rows, self.columns) = shape[:-2], (1, 1, *shape)[-2:]
        if square:
            self.rows = self.columns = kit.same_size(self.rows, self.columns, problem)

    @property
    def shorter(self) -> Size:
        return kit.minimum(self.rows, self.columns)

    def each(self, dtype: DType, *core: Size) -> Array:
        """A result that has this shape for each matrix."""
        return (
            Array(dtype, None, False if core else None) if self.stack is None else kit.array(dtype, self.stack + core)
        )

    def several(self, *results: Value) -> Value:
        """For a stack, some functions give a list in place of a tuple."""
        kinds = (tuple,) if self.stack == () else (tuple, list)
        return kit.join_all(kit.Items(kind, results) for kind in kinds)

    def solution(self, b: Value, rows: Size | None = None) -> Array:
        """Of the equations with this right side. It has a row for each equation, or else `rows`."""
        right = kit.any_array(b)
        dtype = floating(self.array, right)
        if not right.shape:
            return Array(dtype, None)
        core = right.shape[-2:]
        shown = kit.show_shape(self.array.shape), kit.show_shape(right.shape)
        shapes = "a matrix of shape {} and a right side of shape {}".format(*shown)
        equations = kit.same_size(self.rows, core[0], f"{shapes} are incompatible: {self.rows} is not {core[0]}")
        stack = kit.broadcast(self.stack, right.shape[:-2])
        return Array(dtype, None if stack is None else (*stack, equations if rows is None else rows, *core[1:]))
