"""When to drop the presumption that an unknown `int` gives int64. See `analysis.integers`."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from anfer.analysis.engine import Engine
from anfer.analysis.integers import SMALL_INTEGERS
from anfer.analysis.lattice.values import Array, Const, members, scalar_kind
from anfer.ir.graph import Apply, Graph, Node, functions
from anfer.ops.numpy.common.conventions import FLOAT64
from anfer.ops.numpy.common.operands import is_dtype
from anfer.ops.numpy.pointwise.ufuncs import I64
from anfer.ops.originals import math

_LIMIT = 2**63
_BITS = 64  # a larger exponent or shift can tell no more, and would be costly to compute
# How large a result can be, from the magnitudes of the operands.
_GROWTH: dict[str, Callable[..., int]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a + b,
    "multiply": lambda a, b: a * b,
    "power": lambda a, b: a ** min(b, _BITS),
    "left_shift": lambda a, b: a << min(b, _BITS),
    **dict.fromkeys(("factorial", "perm"), lambda n, *_: math.factorial(min(n, _BITS))),
    "comb": lambda n, k: 2 ** min(n, _BITS),
}
# What the analysis or the optimizer answers from an operand's dtype, without running it.
_DECIDED_BY_DTYPE = {
    "dtype": (I64, FLOAT64),  # `np.array([n, 0.5])` may hold objects
    **dict.fromkeys(("result_type", "isinstance", "type", "hasattr", "astype", "asarray", "int64"), (I64,)),
}


def confirm_small_integers(engine: Engine, *examples: Any) -> None:
    """Start the finished analysis again if it relied on the presumption, and should not have."""
    if not engine.presumes_small_integers:
        return
    # A program serves later calls too, and an error must hold for any integer. But a gradient needs the dtypes.
    decides = (engine.building or bool(engine.frame.findings)) and not engine.transforms
    decides = decides and _decides_by_dtype(engine.region)
    if decides or _meets_wide_integers(engine.region, [*examples, *(real for real, _ in engine.objects.values())]):
        engine.refute(SMALL_INTEGERS)


def _meets_wide_integers(entry: Graph, examples: Iterable[Any]) -> bool:
    """Whether an integer outside int64 is among the examples or the constants, or is computed straight from them."""
    numbers = [number for example in examples for number in (example, *gc.get_referents(example))]
    ends = [arg.type for node in _typed_nodes(entry) if node.primitive.name == "range" for arg in node.args]
    numbers += [end.value for end in ends if type(end) is Const]  # a loop's counter comes close to these
    largest = max((_magnitude(number) for number in numbers if type(number) is int), default=0)
    bounds: dict[Node, int] = defaultdict(lambda: largest)
    return largest >= _LIMIT or any(_reach(node, bounds) >= _LIMIT for node in _typed_nodes(entry))


def _decides_by_dtype(entry: Graph) -> bool:
    """Whether a program would behave otherwise if an array that is made from integers had another dtype."""
    return any(
        type(operand) is Array and any(is_dtype(operand.dtype, dtype) for dtype in dtypes)
        for node in _typed_nodes(entry)
        if (dtypes := _DECIDED_BY_DTYPE.get(node.primitive.name)) and node.args
        for operand in members(node.args[0].type)
    )


def _typed_nodes(entry: Graph) -> Iterable[Apply]:
    return (node for graph in functions(entry) for node in graph.walk() if node.type is not None)


def _magnitude(number: int) -> int:
    return ~number if number < 0 else number


def _reach(node: Apply, bounds: dict[Node, int]) -> int:
    """The magnitude of the node's operands and result. That of the result is added to `bounds`."""
    integers = [arg for arg in node.args if scalar_kind(arg.type) is int]
    sizes = [_magnitude(arg.type.value) if type(arg.type) is Const else bounds[arg] for arg in integers]
    grow = _GROWTH.get(node.primitive.name)
    if grow and len(sizes) == len(node.args) and int in map(scalar_kind, members(node.type)):
        bounds[node] = grow(*sizes)
        sizes.append(bounds[node])
    return max(sizes, default=0)
