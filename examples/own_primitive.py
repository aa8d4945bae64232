"""A primitive of one's own, with its types, its gradient, and a rule that puts it to use.

python examples/own_primitive.py
anfer check examples/own_primitive.py
anfer grad examples/own_primitive.py:loss 'f32[B, N]' 'f32[B, N]' --plugin examples/own_primitive.py
"""

import numpy as np

import anfer
from anfer import kit
from anfer.optimizer import Rule


@anfer.primitive(
    "f32[B, N], f32[B, N] -> f32[B]",
    "f64[B, N], f64[B, N] -> f64[B]",
    gradient={"a": lambda g, out, a, b: g[:, None] * b, "b": lambda g, out, a, b: g[:, None] * a},
    effects=kit.Effects(),  # the result is a new array
    raises=False,
)
def row_dot(a, b):
    """The dot product of each pair of rows, with no temporary array."""
    return np.einsum("ij,ij->i", a, b)


def _windows_type(x, width):
    x, width = kit.as_array(x), kit.as_size(width)
    if x.shape is None:
        raise kit.Unknown("the rank is not known")
    if len(x.shape) != 1:
        raise kit.Fault(ValueError, "shape", f"windows() takes a vector, not {kit.describe(x)}")
    return kit.array(x.dtype, (x.shape[0] - width + 1, width))


@anfer.primitive(infer=_windows_type)
def windows(x, width):
    """A signature cannot say that the result has the dtype of `x`, whatever that is. A rule can."""
    return np.lib.stride_tricks.sliding_window_view(x, width)


def _two_like_matrices(match):
    a, b = match["a"].type, match["b"].type
    return a is b and isinstance(a, kit.Array) and len(a.shape or ()) == 2 and a.dtype in (np.float32, np.float64)


fuse = Rule(lambda a, b: np.sum(a * b, axis=1), row_dot, where=_two_like_matrices, name="fuse")


def similarity(a, b):
    return np.sum(a * b, axis=1)


def loss(a, b):
    return np.sum(np.tanh(row_dot(a, b)))


def main():
    batch = anfer.spec("f32[B, 64]")
    print(anfer.infer(loss, batch, batch).result)
    print(anfer.infer(lambda x: windows(x, 3), anfer.spec("i64[T]")).result)
    try:
        anfer.infer(loss, batch, anfer.spec("f32[B, 32]"))
    except anfer.AnferError as error:
        print(error)

    a, b = np.random.default_rng(0).normal(size=(2, 5, 3))
    program = anfer.optimize(similarity, a, b, rules=[fuse])
    assert program.counts()["row_dot"] == 1 and np.allclose(program(a, b), similarity(a, b))
    print(program)

    anfer.check_grads(loss, (a, b))
    print(anfer.grad(loss)(a, b)[0])


if __name__ == "__main__":
    main()
