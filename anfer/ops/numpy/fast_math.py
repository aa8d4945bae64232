"""Fast-math rules: right over the real numbers, but they change rounding. They run only when asked for."""

from typing import Any

from anfer import limits
from anfer.analysis.lattice.values import Array
from anfer.ir.graph import Apply, Node
from anfer.ops.originals import math, np
from anfer.optimizer.rewriting.captures import RuleTracer
from anfer.optimizer.rewriting.rules import Match, StandardRule
from anfer.optimizer.rewriting.vocabulary import constant, either, var


def _is_float(x: Any) -> bool:
    value = getattr(x, "type", None)
    return type(value) is Array and value.dtype is not None and value.dtype.kind == "f"


def _is_filled_float(x: Any) -> bool:
    """A maximum needs an element."""
    return _is_float(x) and x.type.shape is not None and all(size > 0 for size in x.shape)


def _stable_log_sum_exp(x: Any, axis: Any, keepdims: Any) -> Any:
    # An infinite or NaN maximum would make a NaN of x - shift. Clipping it keeps what the plain formula gives.
    largest = float(np.finfo(x.dtype).max)
    shift = np.minimum(np.maximum(np.max(x, axis=axis, keepdims=True), -largest), largest)
    total = np.log(np.sum(np.exp(x - shift), axis=axis, keepdims=True)) + shift
    return total if keepdims else np.sum(total, axis=axis)


def _log_sum_exp(x: Any) -> Any:
    return np.log(np.sum(np.exp(x), axis=var("axis", constant()), keepdims=var("keepdims", constant())))


def _is_unshifted(x: Any, match: Match) -> bool:
    return _is_filled_float(x) and not _is_shifted(match["x"])


def _is_shifted(x: Node) -> bool:
    """Whether it is `y - max(y)`, perhaps with the maximum clipped."""
    if not (isinstance(x, Apply) and x.primitive.name == "subtract"):
        return False
    shift = x.args[1]
    while isinstance(shift, Apply) and shift.primitive.name in ("minimum", "maximum"):
        shift = shift.args[0]
    return isinstance(shift, Apply) and shift.primitive.name == "max" and shift.args[0] is x.args[0]


def _chains(first: int, last: int) -> list[Any]:
    """Every way to bracket the product of the factors from `first` up to `last`."""
    if last == first + 1:
        return [var(f"factor{first}", ndim=2)]
    return [a @ b for cut in range(first + 1, last) for a in _chains(first, cut) for b in _chains(cut, last)]


def _shape(matrix: Node) -> Any:
    return matrix.type_as(Array).shape


def _cheapest_order(match: Match, tracer: RuleTracer) -> Any:
    """The textbook dynamic program, over the inferred sizes."""
    nodes = [node for at in range(limits.CHAINED_MATRICES) if (node := match[f"factor{at}"])]
    dtype = getattr(match.type, "dtype", None)
    if dtype is None or dtype.kind not in "fc" or any(getattr(node.type, "dtype", None) != dtype for node in nodes):
        return None
    sizes = [_shape(nodes[0])[0], *[_shape(node)[1] for node in nodes]]
    if not all(isinstance(size, int) for size in (*sizes, *[_shape(node)[0] for node in nodes])):
        return None
    best = {(i, i + 1): (0, i) for i in range(len(nodes))}
    for width in range(2, len(nodes) + 1):
        for i, j in enumerate(range(width, len(nodes) + 1)):
            cuts = range(i + 1, j)
            best[i, j] = min((best[i, k][0] + best[k, j][0] + sizes[i] * sizes[k] * sizes[j], k) for k in cuts)

    def product(i: int, j: int) -> Any:
        return tracer.show(nodes[i]) if j == i + 1 else product(i, best[i, j][1]) @ product(best[i, j][1], j)

    cost = sum(math.prod(_shape(node.args[0])) * _shape(node)[1] for node in match.nodes)
    return product(0, len(nodes)) if best[0, len(nodes)][0] < cost else None


# Each rewrite lowers the cost, so a longer chain settles too, window by window.
_chain_order = StandardRule(
    either(*[chain for count in range(limits.CHAINED_MATRICES, 2, -1) for chain in _chains(0, count)]),
    name="matrix chain order",
)
_chain_order.replacement = _cheapest_order
_ONE = either(1, 1.0)

RULES = [
    StandardRule(lambda x: np.log(_ONE + x), lambda x: np.log1p(x), _is_float, name="log1p"),
    StandardRule(lambda x: np.exp(x) - _ONE, lambda x: np.expm1(x), _is_float, name="expm1"),
    StandardRule(_log_sum_exp, _stable_log_sum_exp, _is_unshifted, name="stable log-sum-exp"),
    _chain_order,
]
