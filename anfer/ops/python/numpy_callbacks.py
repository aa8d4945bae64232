"""The functions of NumPy that call Python functions, and those that make or consume iterators."""

from collections.abc import Sequence

from anfer.analysis import rules
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many
from anfer.analysis.lattice.values import INT, NEVER, NONE, Array, Items, Many, Opaque, Scalar, Value, members, tuple_of
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY, HOLDS, OPAQUE, VIEW, always
from anfer.ir.schema import Schema
from anfer.ir.spelling import Syntax
from anfer.ops.array.shapes import Shape, broadcast
from anfer.ops.declare import function, primitive
from anfer.ops.numpy import files
from anfer.ops.numpy.common.operands import as_array, as_axis, as_dtype, as_shape, element, result
from anfer.ops.originals import np
from anfer.ops.python.protocols.callbacks import CONVERTING, call_repeatedly, may_call_methods
from anfer.ops.python.protocols.iteration import collect, iterator
from anfer.ops.python.protocols.unpacking import spread_items


@function(np.vectorize, path="numpy:vectorize", kind="stateful_eval", splits=(), effects=HOLDS, raises=always)
def vectorize(context: RuleContext, pyfunc: Value, otypes: Value = NONE) -> Value:
    listed = context.load(otypes)
    if otypes is not NONE and not (isinstance(listed, Items) and len(listed.items) == 1):
        raise Unknown("the types of the results are not known")
    context.expose(pyfunc)
    return Opaque(np.vectorize, (pyfunc, NONE if otypes is NONE else listed.parts[0]))


@primitive(
    "call",
    "vectorize.__call__",
    np.vectorize.__call__,
    Syntax("call"),
    kind="stateful_eval",
    effects=OPAQUE,
    raises=always,
)
def call_vectorized(context: RuleContext, vectorized: Opaque, first: Value, /, *others: Value) -> Step[Value]:
    callee, declared = vectorized.fields
    arrays = [as_array(context.export(operand)) for operand in (first, *others)]
    dtypes = [array.dtype for array in arrays if array.dtype is not None]
    if len(dtypes) < len(arrays):
        raise Unknown("the dtype of an operand is not known")
    shape = broadcast(*[array.shape for array in arrays])
    dtype = as_dtype(declared)
    if declared is NONE:  # a trial on NumPy scalars decides the dtype, and the real calls get Python's numbers
        trial = yield from context.call_values(callee, *[result(each, ()) for each in dtypes])
        if any(as_array(option).shape != () for option in members(trial)):
            raise Unknown("the function does not give one number")
        dtype = as_array(trial).dtype
    yield from call_repeatedly(context, "vectorize", callee, *[Scalar(type(each.type(0).item())) for each in dtypes])
    return Array(dtype, shape)


@function(np.apply_along_axis, kind="stateful_eval", splits=(2,), effects=OPAQUE, raises=always)
def apply_along_axis(context: RuleContext, func1d: Value, axis: Value, arr: Value, *args: Value) -> Step[Value]:
    array = as_array(context.export(arr))
    if array.shape is None or (at := as_axis(axis, len(array.shape))) is None:
        raise Unknown("the axis is not known")
    line = context.item_of(context.load(arr), Array(array.dtype, (array.shape[at],)))
    piece = as_array(context.export((yield from call_repeatedly(context, "apply_along_axis", func1d, line, *args))))
    if piece.shape is None:
        return Array(piece.dtype, None)
    return Array(piece.dtype, (*array.shape[:at], *piece.shape, *array.shape[at + 1 :]))


@function(np.fromfunction, kind="elaborate", splits=(), effects=OPAQUE, raises=always)
def fromfunction(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    given = Schema(positional=("function", "shape")).bind(args, keywords)
    if given is None or not {"function", "shape"} <= given.keys() or "like" in given:
        raise Unknown("this form of fromfunction() is not modelled")
    callee, shape, dtype = given.pop("function"), given.pop("shape"), given.pop("dtype", context.constant(float))
    grids = yield from context.apply(BY_KEY["numpy.indices"], [shape, dtype], ("dtype",))
    if (indices := (yield from spread_items(context, grids))) is None:
        raise Unknown("the rank is not known")
    return (yield from context.call(callee, [*indices, *given.values()], tuple(given)))


def _positions(shape: Shape) -> Many:
    if shape is None:
        return Many(tuple, Many(tuple, INT))
    return Many(tuple, tuple_of(*[INT] * len(shape)), sizes.product(shape))


@function(np.ndindex, path="numpy:ndindex", kind="stateful_eval", raises=always)
def ndindex(context: RuleContext, *shape: Value) -> Value:
    return iterator(context, _positions(as_shape(context.export(shape[0] if len(shape) == 1 else tuple_of(*shape)))))


@function(np.ndenumerate, path="numpy:ndenumerate", kind="stateful_eval", effects=VIEW, raises=always)
def ndenumerate(context: RuleContext, arr: Value) -> Value:
    array = as_array(context.export(arr))
    positions = _positions(array.shape)
    return iterator(context, Many(tuple, tuple_of(positions.item, element(array.dtype, ())), positions.length))


@function(np.nditer, path="numpy:nditer", kind="stateful_eval", effects=OPAQUE, raises=always)
def nditer(context: RuleContext, op: Value, *flags: Value, **options: Value) -> Value:
    """Only the plain form, which gives each element as an array of rank 0."""
    if flags or options or type(op) is not Array:
        raise Unknown("this form of nditer() is not modelled")
    return iterator(context, Many(tuple, Array(op.dtype, ()), _positions(op.shape).length))


@files.fromiter.stateful_rule
def _fromiter(context: RuleContext, iter: Value, dtype: Value, count: Value | None = None) -> Step[Value]:
    context.expose(iter)
    items = as_many((yield from collect(context, iter, eager=count is None)))
    yield from may_call_methods(context, [items], CONVERTING)
    operands = [Many(tuple, NEVER, items.length), dtype, *([count] if count else [])]
    return rules.infer(files.fromiter, [context.export(operand) for operand in operands], ())[0]
