"""Products, and linear algebra on the last two axes. The axes before those are a batch, and broadcast."""

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import Value, tuple_of
from anfer.ir.primitive import always
from anfer.ops.array import shapes
from anfer.ops.array.declaring import as_size, as_sizes, as_tensor, broadcast_sizes, one_dtype, operation, tensor
from anfer.ops.array.elementwise import real_dtype
from anfer.ops.failures import unless_named, unless_static


@operation(raises=unless_named)
def matmul(a: Value, b: Value) -> Value:
    left, right = (as_tensor(each, least_rank=2)[1] for each in (a, b))
    return tensor(one_dtype(a, b, kinds="iufc"), shapes.matrix_product_shape(left, right) or ())


@operation(raises=unless_static)
def convolution(x: Value, kernel: Value, strides: Value, dilations: Value, groups: Value) -> Value:
    """Of `[batch, channels, *space]` with `[outputs, channels // groups, *window]`. It neither pads nor flips."""
    rank = 2 + len(as_sizes(strides))
    (batch, channels, *space), (outputs, taken, *window) = (as_tensor(each, "iufc", rank)[1] for each in (x, kernel))
    problem = f"a kernel {describe(kernel)} does not fit {describe(x)}"
    shapes.same_size(len(space), len(window), problem)
    wanted = taken * as_size(groups)
    shapes.same_size(channels, wanted, f"{problem}: {channels} channels are not {wanted}")
    counts = map(shapes.window_count, space, window, as_sizes(strides), as_sizes(dilations))
    return tensor(one_dtype(x, kernel), [batch, outputs, *counts])


def _square(a: Value) -> tuple[tuple[Size, ...], Size]:
    """The batch, and the side."""
    *batch, rows, columns = as_tensor(a, "fc", 2)[1]
    return tuple(batch), shapes.same_size(rows, columns, f"square matrices are needed, not {describe(a)}")


@operation(raises=always)
def solve(a: Value, b: Value) -> Value:
    """The `x` with `a @ x == b`."""
    (batch, side), (*others, rows, columns) = _square(a), as_tensor(b, least_rank=2)[1]
    side = shapes.same_size(side, rows, f"{describe(a)} cannot be solved for {describe(b)}")
    return tensor(one_dtype(a, b), [*broadcast_sizes(batch, others), side, columns])


@operation(raises=unless_named)
def det(a: Value) -> Value:
    return tensor(one_dtype(a), _square(a)[0])


@operation(raises=always)
def cholesky(a: Value) -> Value:
    """The lower factor."""
    batch, side = _square(a)
    return tensor(one_dtype(a), [*batch, side, side])


@operation(raises=always)
def eigh(a: Value) -> Value:
    """The ascending eigenvalues and the eigenvectors, from the lower triangle."""
    (batch, side), dtype = _square(a), one_dtype(a)
    return tuple_of(tensor(real_dtype(dtype), [*batch, side]), tensor(dtype, [*batch, side, side]))


@operation(raises=always)
def qr(a: Value) -> Value:
    dtype, (*batch, rows, columns) = as_tensor(a, "fc", 2)
    inner = sizes.minimum(rows, columns)
    return tuple_of(tensor(dtype, [*batch, rows, inner]), tensor(dtype, [*batch, inner, columns]))


@operation(raises=always)
def svd(a: Value) -> Value:
    """The thin one."""
    dtype, (*batch, rows, columns) = as_tensor(a, "fc", 2)
    inner = sizes.minimum(rows, columns)
    values = tensor(real_dtype(dtype), [*batch, inner])
    return tuple_of(tensor(dtype, [*batch, rows, inner]), values, tensor(dtype, [*batch, inner, columns]))


@operation(raises=unless_named)
def fft(x: Value) -> Value:
    """The forward transform along the last axis, not scaled."""
    return tensor(*as_tensor(x, "c", 1))
