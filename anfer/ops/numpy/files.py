"""Arrays read from files, buffers and iterables, and written to files."""

from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    FALSE,
    NONE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Value,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import OPAQUE, PURE, Effects, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import range_length
from anfer.ops.declare import differentiates, function, method, without_gradient
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.common.conventions import FLOAT64, LAST, ZERO, viewing
from anfer.ops.numpy.common.operands import as_dtype, as_size, as_sizes, check_not_foreign
from anfer.ops.numpy.gradients.pullbacks import arranged_like, shape_of
from anfer.ops.originals import np


def _transferring(arguments: ArgumentTypes) -> Effects:
    """Reading or writing moves an open file or an iterator on."""
    return Effects(writes=tuple(at for at, each in enumerate(arguments.values) if isinstance(each, Opaque)), world=True)


_FLOAT = Const(float)
_TRANSFERS: dict[str, Any] = {"effects": _transferring, "raises": always}


def _check_passive(*operands: Value) -> None:
    for operand in operands:
        if operand.holds_references:
            raise Unknown(f"NumPy may run the code in {describe(operand)}")


def _vector(dtype: Value, length: Size) -> Array:
    return Array(as_dtype(dtype, FLOAT64), (length,))


def _counted(count: Value, otherwise: Size = UNKNOWN) -> Size:
    size = as_size(count, "the count")
    return {True: otherwise, False: size, None: UNKNOWN}[sizes.less(size, 0)]


@function(np.loadtxt, traits={Trait.READS_FILE}, **_TRANSFERS)
def loadtxt(
    fname: Value,
    dtype: Value = NONE,
    *others: Value,
    usecols: Value = NONE,
    unpack: Value = FALSE,
    ndmin: Value = ZERO,
    **options: Value,
) -> Value:
    _check_passive(fname, *others, *options.values())
    target = as_dtype(dtype, FLOAT64)
    if target is None:
        raise Unknown("a structured dtype may give a list of arrays")
    if ndmin is not Const(2):  # otherwise axes of size 1 are dropped, so the rank depends on the file
        return Array(target, None)
    columns = None if usecols is NONE or unpack is not FALSE or others else as_sizes(usecols)
    return Array(target, (UNKNOWN, len(columns) if columns else UNKNOWN))


@function(np.genfromtxt, traits={Trait.READS_FILE}, **_TRANSFERS)
def genfromtxt(fname: Value, dtype: Value = _FLOAT, **options: Value) -> Value:
    _check_passive(fname, *options.values())
    target = as_dtype(dtype)
    if target is None or any(
        options.get(name, NONE) not in (NONE, FALSE) for name in ("names", "usemask", "converters")
    ):
        raise Unknown("the file may be read as a structured or masked array")
    return Array(target, None)


@function(np.load, traits={Trait.READS_FILE}, **_TRANSFERS)
def load(file: Value, *options: Value, **named: Value) -> Value:
    """It may be an array, an archive or any pickled object."""
    _check_passive(file)
    return ANY


def _saved(*operands: Value, **named: Value) -> Value:
    check_not_foreign(*operands[1:], *named.values())
    _check_passive(*operands, *named.values())
    return NONE


def _saved_as_text(*operands: Value, **named: Value) -> Value:
    saved, table = _saved(*operands, **named), operands[1] if operands[1:] else named.get("X", ANY)
    if type(table) is Array and table.shape is not None and len(table.shape) not in (1, 2):
        raise Fault(ValueError, "shape", f"savetxt needs one or two axes, not the shape {show_shape(table.shape)}")
    return saved


@function(np.fromfile, traits={Trait.READS_FILE}, **_TRANSFERS)
def fromfile(file: Value, dtype: Value = NONE, count: Value = LAST, sep: Value = NONE, offset: Value = ZERO) -> Value:
    _check_passive(file)
    return _vector(dtype, UNKNOWN)


@function(np.fromstring, raises=always)
def fromstring(string: Value, dtype: Value = NONE, count: Value = LAST, *, sep: Value) -> Value:
    return _vector(dtype, UNKNOWN)


@function(np.frombuffer, effects=viewing, raises=always)
def frombuffer(buffer: Value, dtype: Value = NONE, count: Value = LAST, offset: Value = ZERO) -> Value:
    target, skipped = as_dtype(dtype, FLOAT64), size_of(offset)
    if isinstance(buffer, Const) and scalar_kind(buffer) is bytes and target is not None and skipped is not None:
        return _vector(dtype, _counted(count, sizes.maximum(len(buffer.value) - skipped, 0) // target.itemsize))
    return _vector(dtype, _counted(count))


def _sequence_length(value: Value) -> "Size | None":
    match value:
        case Items(_, items):
            return len(items)
        case Many(kind, _, length) if kind in (list, tuple):
            return length
        case Array(_, shape):
            return shape[0] if shape else UNKNOWN
        case Opaque(kind, fields) if kind is range:
            return range_length(*map(as_size, fields))
    return None


def _iterating(arguments: ArgumentTypes) -> Effects:
    return PURE if _sequence_length(arguments.get("iter", ANY)) is not None else OPAQUE


@function(np.fromiter, effects=_iterating, raises=always)
def fromiter(iter: Value, dtype: Value, count: Value = LAST) -> Value:
    _check_passive(iter)
    length = _sequence_length(iter)
    return _vector(dtype, _counted(count, UNKNOWN if length is None else length))


@differentiates(fromiter)
def _(g: Any, out: Any, iter: Any, dtype: Any, count: Any = -1) -> Any:
    return arranged_like(scatter(g, slice(None, g.shape[0]), shape_of(iter)), iter)


without_gradient(
    "the numbers pass through a file or through bytes",
    [
        *(loadtxt, genfromtxt, load, fromfile, fromstring, frombuffer),
        *(
            function(real, traits={Trait.WRITES_FILE}, **_TRANSFERS)(_saved)
            for real in (np.save, np.savez, np.savez_compressed)
        ),
        function(np.savetxt, traits={Trait.WRITES_FILE}, **_TRANSFERS)(_saved_as_text),
        method(np.ndarray, "tofile", traits={Trait.WRITES_FILE}, **_TRANSFERS)(_saved),
    ],
)
