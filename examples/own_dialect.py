"""A small array library, and a dialect that describes it.

Its promotion is not NumPy's: a float wins over an integer of any width, a Python float gives f32, and there is bf16.
"""

import numpy as np

import anfer
from anfer import kit
from anfer.ops import array

# The library.

STORED_AS = {"i64": np.int64, "bf16": np.float32, "f32": np.float32, "f64": np.float64}
RANKS = list(STORED_AS)


def promoted(a, b):
    """Each is the name of a dtype, or the class of a Python number."""
    names = [each for each in (a, b) if isinstance(each, str)]
    widest = max(names, key=RANKS.index)
    return "f32" if widest == "i64" and float in (a, b) else widest


class Grid:
    def __init__(self, elements, dtype):
        self.elements, self.dtype = np.asarray(elements, STORED_AS[dtype]), dtype
        if dtype == "bf16":
            self.elements = (self.elements.view(np.uint32) & 0xFFFF0000).view(np.float32)

    def __array__(self, dtype=None, copy=None):
        return self.elements

    def combined(self, other, ufunc):
        dtype = promoted(self.dtype, getattr(other, "dtype", type(other)))
        return Grid(ufunc(self.elements, np.asarray(other)), dtype)

    def __add__(self, other):
        return self.combined(other, np.add)

    def __mul__(self, other):
        return self.combined(other, np.multiply)

    def __matmul__(self, other):
        return self.combined(other, np.matmul)

    __radd__, __rmul__ = __add__, __mul__

    @property
    def shape(self):
        return self.elements.shape

    def total(self, along):
        return Grid(self.elements.sum(along), self.dtype)

    def view(self, *shape):
        return Grid(self.elements.reshape(shape), self.dtype)


def relu(x):
    return Grid(np.maximum(x.elements, 0), x.dtype)


# The dialect. It has no shape rules: those of the core operations serve.

grid = kit.Dialect("grid", Grid, type_of=lambda x: (x.dtype, x.shape), from_numpy=Grid)


def promoting(operation):
    def decomposition(a, b):
        dtype = promoted(*[kit.number_class(each) or each.dtype.name for each in (a, b)])
        return operation(array.cast(a, dtype), array.cast(b, dtype))

    return decomposition


grid.operator("+")(promoting(array.add))
grid.operator("*")(promoting(array.multiply))
grid.operator("@")(promoting(array.matmul))
grid.attribute("shape")(lambda x: x.shape)
grid.method("view")(lambda x, *shape: array.reshape(x, shape))
grid.function(relu)(lambda x: array.maximum(x, array.cast(0, x.dtype)))


@grid.method("total")
def _(x, along):
    if not -x.ndim <= along < x.ndim:
        raise kit.Fault(IndexError, "axis", f"a grid of rank {x.ndim} has no axis {along}")
    return array.reduce_sum(x, along % x.ndim)


# A program that uses the library.


def score(counts, weights):
    hidden = relu(counts.view(counts.shape[0], -1) @ weights + 1)
    return 0.5 * hidden.total(-1)


def main():
    types = anfer.spec("grid.i64[B, 2, 3]"), anfer.spec("grid.bf16[6, 4]")
    print(anfer.infer(score, *types).result)
    print(anfer.lower(anfer.optimize(score, *types)))


if __name__ == "__main__":
    main()
