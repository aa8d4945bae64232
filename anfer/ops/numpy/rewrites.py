"""The rewrites of NumPy's operations that keep every bit."""

from typing import Any

from anfer.analysis.effects import effects_of, may_raise
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import Array, Const, concrete, is_constant
from anfer.ir.graph import Apply, Node
from anfer.ir.traits import Trait
from anfer.ops.numpy.shapes.transposing import transpose
from anfer.ops.originals import np
from anfer.optimizer.rewriting.rules import Identity, Match, StandardRule
from anfer.optimizer.rewriting.vocabulary import call, either, var, with_extras

_NEUTRAL = frozenset(map(Const, (0, 0.0, 1, 1.0)))


def _changes_nothing(match: Match) -> bool:
    """The result is an array of the operand's very type, and getting it cannot fail."""
    x = match["x"].type
    return type(x) is Array and x is match.type and x.scalar is not None and not may_raise(match.root)


def _keeps_shape(match: Match) -> bool:
    shape = getattr(match.type, "shape", None)
    return shape is not None and UNKNOWN not in shape and _changes_nothing(match)


def _keeps_dtype(match: Match) -> bool:
    x = match["x"].type
    return type(x) is Array and x is match.type and x.dtype is not None and x.scalar is not None


def _keeps_real_numbers(match: Match) -> bool:
    """A complex infinity times one has a NaN in it."""
    return _keeps_dtype(match) and match.type.dtype.kind in "iuf"  # type: ignore[attr-defined]


def _is_dense_vector(match: Match) -> bool:
    """A vector with gaps would be copied."""
    x = match["x"]
    return (
        type(x) is Apply and Trait.DENSE in x.primitive.traits and not effects_of(x).aliases and _changes_nothing(match)
    )


def _order_of_axes(node: Node) -> list[int] | None:
    if not isinstance(node, Apply) or node.primitive is not transpose or node.unresolved:
        return None
    x, axes = node.args[0].type, node.attributes.get("axes")
    if type(x) is not Array or x.shape is None or x.scalar is not False or (axes and not is_constant(axes.type)):
        return None
    return list(reversed(range(len(x.shape))) if axes is None else concrete(axes.type))


def _order_of_both(match: Match) -> list[int] | None:
    inner, outer = _order_of_axes(match.root.args[0]), _order_of_axes(match.root)
    return None if inner is None or outer is None else [inner[axis] for axis in outer]


def _cancel(match: Match) -> bool:
    return (order := _order_of_both(match)) is not None and order == sorted(order)


def _composed(match: Match, x: Any) -> Any:
    order = _order_of_both(match)
    return None if order is None else x if order == sorted(order) else x.transpose(*order)


def _leaves_axes(match: Match) -> bool:
    order = _order_of_axes(match.root)
    return order is not None and order == sorted(order)


def _transposed(x: Any) -> Any:
    return with_extras(np.transpose(x))


def _keeps_type(node: Apply) -> bool:
    return bool(node.args) and node.type is node.args[0].type


def _may_be_neutral(node: Apply) -> bool:
    return len(node.args) == 1 or any(arg.type in _NEUTRAL for arg in node.args)


def _like_operand(node: Node) -> Node | None:
    """For an array that is computed only to be measured, an operand that has its very shape."""
    shape = getattr(node.type, "shape", None)
    if type(node) is not Apply or not shape or UNKNOWN in shape or Trait.ELEMENTWISE not in node.primitive.traits:
        return None
    if any(Trait.MEASURES not in user.primitive.traits for user in node.users) or may_raise(node):
        return None
    return next((arg for arg in node.args if getattr(arg.type, "shape", None) == shape), None)


def _measured_earlier(match: Match, x: Any) -> Any:
    operand = _like_operand(match["x"])
    return operand and match.root.primitive(x.tracer.term(operand))


def _idle(name: str, pattern: Any, where: Any, screen: Any = _keeps_type, kind: Any = StandardRule) -> Any:
    """The `kind` is `Identity` where NumPy itself gives the operand back."""
    return kind(pattern, lambda match: match["x"], where, name=name, screen=screen)


RULES = [
    _idle("idle reshape", lambda x, shape: x.reshape(shape), _keeps_shape),
    _idle("own shape", lambda x: x.reshape(x.shape), _keeps_dtype),
    _idle("idle ravel", lambda x: np.ravel(x), _is_dense_vector),
    _idle("idle squeeze", lambda x: with_extras(np.squeeze(x)), _keeps_shape, kind=Identity),
    _idle("idle transpose", _transposed, _leaves_axes),
    StandardRule(lambda x: _transposed(_transposed(x)), _composed, name="two transposes", shared=True),
    # Where the result is kept, it must stay another object than `x`.
    StandardRule(lambda x: _transposed(_transposed(x)), lambda x: x.view(), _cancel, name="transposed back"),
    _idle("idle cast", lambda x, dtype: x.astype(dtype, copy=var("copy")), _keeps_dtype),
    _idle("idle asarray", lambda x, dtype: call(np.asarray, x, dtype), _changes_nothing, kind=Identity),
    # Not x + 0, which turns -0.0 into 0.0.
    _idle(
        "neutral operand",
        lambda x: either(x * 1, x * 1.0, x / 1, x / 1.0, x - 0, x - 0.0, +x),
        _keeps_real_numbers,
        _may_be_neutral,
    ),
    StandardRule(
        lambda x: either(call(np.shape, x), call(np.size, x)),
        _measured_earlier,
        name="measured earlier",
        screen=lambda node: _like_operand(node.args[0]) is not None,
    ),
    _idle("double negation", lambda x: np.negative(-x), _keeps_dtype),
]
