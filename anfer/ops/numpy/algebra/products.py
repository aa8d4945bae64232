"""Products of two arrays: matrix, inner, outer, tensor, Kronecker and cross products, and convolution."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import NONE, Array, Const, Items, Value, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, broadcast, check_contraction, matrix_product_shape, same_size
from anfer.ops.declare import function, method_like
from anfer.ops.numpy.common.conventions import LAST, element_count, unless_plain
from anfer.ops.numpy.common.operands import DType, as_array, as_axis, as_dtype, as_sizes, constant, length, result
from anfer.ops.numpy.common.outputs import stored, writes_out
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.gradient_ops import dot_cotangent, matmul_cotangent
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays, has_known_rank, is_size
from anfer.ops.originals import math, np

TWO, FULL, VALID = Const(2), Const("full"), Const("valid")
PLAIN = unless_plain(2)
INNER_PRODUCT = frozenset({Trait.CONTRACTION, Trait.INNER_PRODUCT})


def _ufunc_dtype(real: Any, a: Array, b: Array, dtype: Value) -> DType:
    if dtype is NONE:
        return probed(real, a, b, shape=(1, 1))
    wanted = as_dtype(dtype)
    if wanted is not None:
        probed(real, a, b, shape=(1, 1), dtype=wanted)
    return wanted


def _stacked_product(name: str, *cores: int) -> Any:
    real = getattr(np, name)

    @function(real, path=f"numpy:{name}", effects=writes_out, raises=PLAIN, traits=INNER_PRODUCT | {Trait.DENSE})
    def product(x1: Value, x2: Value, /, out: Value = NONE, *, dtype: Value = NONE, order: Value = NONE) -> Value:
        a, b = as_array(x1), as_array(x2)
        shape = matrix_product_shape(a.shape, b.shape, name, cores)
        return stored(result(_ufunc_dtype(real, a, b, dtype), shape), out, stretches=True)

    return product


matmul = _stacked_product("matmul")


@differentiates_arrays(matmul, "x1", "x2", broadcasts=True)
def matmul_vjp(position: int, g: Any, out: Any, a: Any, b: Any, /, **options: Any) -> Any:
    if not all(map(has_known_rank, (g, a, b))):
        return matmul_cotangent(g, *((b, a) if position else (a, b)), position)
    if a.ndim == b.ndim == 1:
        return g * (a if position else b)
    if position == 0:
        if b.ndim == 1:
            return g[..., None] * b
        if a.ndim == 1:
            return b @ g if b.ndim == 2 else (b @ g[..., None])[..., 0]
        return g @ transposed(b)
    if a.ndim == 1:
        return a[:, None] * g[..., None, :]
    if b.ndim <= 2 < a.ndim:  # one large product, not a stack of them and a sum
        rows = math.prod(a.shape[:-1])
        a, g = a.reshape((rows, a.shape[-1])), g.reshape((rows, *b.shape[1:]))
    return g @ a if b.ndim == 1 else transposed(a) @ g


def transposed(matrices: Any) -> Any:
    return matrices.T if matrices.ndim == 2 else matrices.swapaxes(-1, -2)


if hasattr(np, "matvec"):
    matvec, vecmat = _stacked_product("matvec", 2, 1), _stacked_product("vecmat", 1, 2)

    @differentiates_arrays(matvec, "x1", "x2", broadcasts=True)
    def _matvec_vjp(position: int, g: Any, out: Any, a: Any, b: Any, /, **options: Any) -> Any:
        return np.vecmat(g, a) if position else g[..., None] * b[..., None, :]

    @differentiates_arrays(vecmat, "x1", "x2", broadcasts=True)
    def _vecmat_vjp(position: int, g: Any, out: Any, a: Any, b: Any, /, **options: Any) -> Any:
        return a[..., None] * g[..., None, :] if position else np.matvec(b, g)


def to_end(shape: Shape, axis: Value) -> Shape:
    if shape is None:
        return None
    index = as_axis(axis, len(shape))
    return (UNKNOWN,) * len(shape) if index is None else (*shape[:index], *shape[index + 1 :], shape[index])


@function(np.vecdot, path="numpy:vecdot", effects=writes_out, raises=PLAIN, traits=INNER_PRODUCT)
def vecdot(x1: Value, x2: Value, /, out: Value = NONE, *, axis: Value = LAST, dtype: Value = NONE) -> Value:
    a, b = as_array(x1), as_array(x2)
    left, right = (x.shape and to_end(x.shape, axis) for x in (a, b))
    shape = matrix_product_shape(left, right, "vecdot", (1, 1))
    return stored(result(_ufunc_dtype(np.vecdot, a, b, dtype), shape), out, stretches=True)


@differentiates_arrays(vecdot, "x1", "x2", broadcasts=True)
def _vecdot_vjp(position: int, g: Any, out: Any, a: Any, b: Any, /, axis: int = -1, **options: Any) -> Any:
    own, other = (b, a) if position else (a, b)
    if axis == -1:
        return g[..., None] * other
    return np.moveaxis(g[..., None] * np.moveaxis(other, axis, -1), -1, axis % own.ndim - own.ndim)


def _sum_product_shape(name: str, a: Shape, b: Shape, axis: int) -> Shape:
    """The last axis of `a` is summed against an axis of `b`, unless either is a scalar."""
    if a is None or b is None:
        return None
    if not a or not b:
        return a + b
    axis = max(len(b) + axis, 0)
    check_contraction(name, a, -1, b, axis)
    return (*a[:-1], *b[:axis], *b[axis + 1 :])


def dot_type(a: Value, b: Value, out: Value = NONE) -> Value:
    x, y = as_array(a), as_array(b)
    product = result(probed(np.dot, x, y), _sum_product_shape("dot", x.shape, y.shape, -2))
    target = stored(product, out, casting="unsafe")
    return target if product.shape else product  # a result of rank 0 comes back as a scalar even from `out`


dot = function(np.dot, effects=writes_out, raises=PLAIN, traits=INNER_PRODUCT | {Trait.DENSE})(dot_type)
method_like(np.ndarray, "dot", dot)


@differentiates_arrays(dot, "a", "b")
def dot_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    if not all(map(has_known_rank, (g, a, b))):
        return dot_cotangent(g, *((b, a) if position else (a, b)), position)
    if 0 < a.ndim <= 2 and 0 < b.ndim <= 2:
        return matmul_vjp(position, g, out, a, b)
    return _tensordot_vjp(position, g, out, a, b, (-1, max(b.ndim - 2, 0)) if a.ndim and b.ndim else 0)


@function(np.inner, raises=PLAIN, traits=INNER_PRODUCT)
def inner(a: Value, b: Value, /) -> Value:
    x, y = as_array(a), as_array(b)
    return result(probed(np.inner, x, y), _sum_product_shape("inner", x.shape, y.shape, -1))


@differentiates_arrays(inner, "a", "b")
def _inner_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    if a.ndim == b.ndim == 1:
        return g * (a if position else b)
    return _tensordot_vjp(position, g, out, a, b, (-1, -1) if a.ndim and b.ndim else 0)


@function(np.vdot, traits=INNER_PRODUCT)
def vdot(a: Value, b: Value, /) -> Value:
    x, y = as_array(a), as_array(b)
    same_size(
        element_count(x),
        element_count(y),
        f"vdot needs equally many elements, not {element_count(x)} and {element_count(y)}",
    )
    return result(probed(np.vdot, x, y), ())


@differentiates_arrays(vdot, "a", "b")
def _vdot_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    return (g * a).reshape(b.shape) if position else (g * b).reshape(a.shape)


@function(np.outer, effects=writes_out, raises=PLAIN)
def outer(a: Value, b: Value, out: Value = NONE) -> Value:
    x, y = as_array(a), as_array(b)
    return stored(result(probed(np.outer, x, y), (element_count(x), element_count(y))), out, stretches=True)


@differentiates_arrays(outer, "a", "b")
def outer_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    if a.ndim == b.ndim == 1:
        return a @ g if position else g @ b
    return (a.ravel() @ g).reshape(b.shape) if position else (g @ b.ravel()).reshape(a.shape)


@function(np.tensordot, traits={Trait.CONTRACTION})
def tensordot(a: Value, b: Value, axes: Value = TWO) -> Value:
    x, y = as_array(a), as_array(b)
    dtype = probed(np.dot, x, y)
    if isinstance(depth := size_of(axes), int) and 0 <= depth <= 64:
        left: Any = range(-depth, 0)
        right: Any = range(depth)
    elif isinstance(axes, Items) and len(axes.items) == 2:
        left, right = (as_sizes(side, "an axis") for side in axes.items)
    else:
        return Array(dtype, None)
    if None in (x.shape, y.shape, left, right) or not all(isinstance(axis, int) for axis in (*left, *right)):
        return Array(dtype, None)
    assert x.shape is not None and y.shape is not None
    if len(left) != len(right):
        raise Fault(
            ValueError, "axis", f"tensordot pairs {len(left)} axes of one operand with {len(right)} of the other"
        )
    kept = [*_unsummed(x.shape, left), *_unsummed(y.shape, right)]
    for i, j in zip(left, right):
        check_contraction("tensordot", x.shape, i, y.shape, j)
    return Array(dtype, tuple(kept))


def _unsummed(shape: tuple[Size, ...], axes: Sequence[int]) -> list[Size]:
    for axis in axes:
        if not -len(shape) <= axis < len(shape):
            raise Fault(IndexError, "axis", f"axis {axis} is out of range for an array of rank {len(shape)}")
    summed = {axis % len(shape) for axis in axes}
    if len(summed) < len(axes):
        raise Fault(ValueError, "axis", "tensordot is given one axis twice")
    return [size for axis, size in enumerate(shape) if axis not in summed]


@differentiates_arrays(tensordot, "a", "b")
def _tensordot_vjp(position: int, g: Any, out: Any, a: Any, b: Any, axes: Any = 2) -> Any:
    sides = axes if isinstance(axes, tuple | list) else (range(-axes, 0), range(axes))
    summed = [[axis % x.ndim for axis in np.ravel(side).tolist()] for x, side in zip((a, b), sides)]
    kept = [[axis for axis in range(x.ndim) if axis not in side] for x, side in zip((a, b), summed)]
    start = 0 if position else len(kept[0])
    others = tuple(kept[1 - position])
    cotangent = np.tensordot(g, a if position else b, (tuple(range(start, start + len(others))), others))
    order = kept[position] + [own for _, own in sorted(zip(summed[1 - position], summed[position]))]
    return cotangent if order == sorted(order) else cotangent.transpose(tuple(map(order.index, range(len(order)))))


def _aligned(a: Any, b: Any) -> list[tuple[Any, Any]]:
    return list(zip((1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b))


@function(np.kron, raises=PLAIN)
def kron(a: Value, b: Value) -> Value:
    x, y = as_array(a), as_array(b)
    if x.shape is None or y.shape is None:
        return result(None, None)
    if not isinstance(a, Array | Items) or not isinstance(b, Array | Items):
        return result(None, tuple(p * q for p, q in _aligned(x.shape, y.shape)))
    return result(probed(np.kron, x, y), tuple(p * q for p, q in _aligned(x.shape, y.shape)))


@differentiates_arrays(kron, "a", "b")
def _kron_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    pairs = _aligned(a.shape, b.shape)
    own, other = (b, a) if position else (a, b)
    blocks = g.reshape(tuple(size for pair in pairs for size in pair))
    axes = tuple(range(1 - position, blocks.ndim, 2))[len(pairs) - other.ndim :]
    return np.tensordot(blocks, other, (axes, tuple(range(other.ndim)))).reshape(own.shape)


@function(np.cross, raises=always)
def cross(
    a: Value, b: Value, axisa: Value = LAST, axisb: Value = LAST, axisc: Value = LAST, axis: Value = NONE
) -> Value:
    x, y = as_array(a), as_array(b)
    dtype = probed(np.cross, x, y, shape=(3,))
    if axis is not NONE:
        constant(axis, "the axis")
        axisa = axisb = axisc = axis
    if () in (x.shape, y.shape):
        raise Fault(ValueError, "shape", "cross needs vectors, but an operand has rank 0")
    left, right = to_end(x.shape, axisa), to_end(y.shape, axisb)
    if left is None or right is None:
        return Array(dtype, None)
    for size in (left[-1], right[-1]):
        if sizes.less(size, 2) or sizes.less(3, size):
            raise Fault(ValueError, "shape", f"cross needs vectors of 2 or 3 components, not {size}")
    if 2 in (left[-1], right[-1]):
        probed(np.cross, x, y, shape=(2,))  # newer versions refuse plane vectors
    stack = broadcast(left[:-1], right[:-1]) or ()
    if left[-1] == right[-1] == 2:
        return Array(dtype, stack)
    if 3 not in (left[-1], right[-1]):
        return Array(dtype, None)
    place = as_axis(axisc, len(stack) + 1)
    return Array(dtype, (UNKNOWN,) * (len(stack) + 1) if place is None else (*stack[:place], 3, *stack[place:]))


@differentiates_arrays(cross, "a", "b", broadcasts=True)
def cross_vjp(
    position: int,
    g: Any,
    out: Any,
    a: Any,
    b: Any,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Any:
    if axis is not None:
        axisa = axisb = axisc = axis
    own, place = (b, axisb) if position else (a, axisa)
    # A plane vector is one in space with z = 0, and the product of two is the z of theirs.
    g = padded(g[..., None], 2, 0) if g.ndim < max(a.ndim, b.ndim) else np.moveaxis(g, axisc, -1)
    other = np.moveaxis(a, axisa, -1) if position else np.moveaxis(b, axisb, -1)
    other = padded(other, 0, 3 - other.shape[-1])
    cotangent = np.cross(g, other) if position else np.cross(other, g)
    return np.moveaxis(cotangent[..., : own.shape[place]], -1, place % own.ndim - own.ndim)


def padded(x: Any, before: Any, after: Any) -> Any:
    """Zeros at both ends of the last axis, at a tenth of the cost of `np.pad`."""
    if is_size(before, 0) and is_size(after, 0):
        return x
    head, tail = (np.zeros_like(x, shape=(*x.shape[:-1], size)) for size in (before, after))
    return np.concatenate((head, x, tail), -1)


def _sliding(real: Any, a: Array, v: Array, mode: Value) -> Value:
    n, m = (length(x, f"an operand of {real.__name__}") for x in (a, v))
    if 0 in (n, m):
        raise Fault(ValueError, "value", f"an operand of {real.__name__} is empty")
    longer, shorter = sizes.maximum(n, m), sizes.minimum(n, m)
    size: Size = UNKNOWN
    if isinstance(mode, Const) and isinstance(mode.value, str):
        lengths = {"full": n + m - 1, "same": longer, "valid": longer - shorter + 1}
        if mode.value[:1].lower() not in ("f", "s", "v"):
            raise Fault(ValueError, "value", f"the mode must be 'full', 'same' or 'valid', not {mode.value!r}")
        if mode.value not in lengths:
            raise Unknown("only some versions of NumPy take a shortened mode")
        size = lengths[mode.value]
    return Array(probed(real, a, v), (size,))


@function(np.convolve, raises=always)
def convolve(a: Value, v: Value, mode: Value = FULL) -> Value:
    x, y = (Array(x.dtype, (1,)) if x.shape == () else x for x in map(as_array, (a, v)))
    return _sliding(np.convolve, x, y, mode)


@function(np.correlate, raises=always)
def correlate(a: Value, v: Value, mode: Value = VALID) -> Value:
    return _sliding(np.correlate, as_array(a), as_array(v), mode)


def _as_full(g: Any, n: Any, m: Any, leans_right: Any = 0) -> Any:
    """Every mode keeps the middle of the full result."""
    missing = n + m - 1 - g.shape[0]
    before = (missing + leans_right) // 2
    return padded(g, before, missing - before)


@differentiates_arrays(convolve, "a", "v")
def _convolve_vjp(position: int, g: Any, out: Any, a: Any, v: Any, mode: Any = "full") -> Any:
    own, other = (v, a) if position else (a, v)
    if not own.ndim or not other.ndim:
        return g * other if own.ndim else (g * other).sum()
    return np.correlate(_as_full(g, a.shape[0], v.shape[0]), other, "valid")


@differentiates_arrays(correlate, "a", "v")
def _correlate_vjp(position: int, g: Any, out: Any, a: Any, v: Any, mode: Any = "valid") -> Any:
    g = _as_full(g, a.shape[0], v.shape[0], v.shape[0] > a.shape[0])
    return np.correlate(g, a, "valid")[::-1] if position else np.convolve(g, v, "valid")
