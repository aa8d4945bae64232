"""When to drop the presumption that an unknown `int` gives int64. See `ops.numpy.common.integers`."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.frames import SMALL_INTEGERS, STEADY_INTEGERS
from anfer.analysis.lattice.values import INT, Array, Const, members, scalar_kind
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, functions
from anfer.ir.regions import LOOPS, inflows, within, without_assumptions
from anfer.ops.numpy.basic.ufuncs import I64
from anfer.ops.numpy.common.conventions import FLOAT64
from anfer.ops.numpy.common.operands import is_dtype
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
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
# The ops whose result is folded from an operand's dtype, each with the dtypes that the presumption may have given.
_DECIDED_BY_DTYPE = {
    "dtype": (I64, FLOAT64),  # `np.array([n, 0.5])` may hold objects
    **dict.fromkeys(("result_type", "isinstance", "type", "hasattr", "astype", "asarray", "int64"), (I64,)),
}


def confirm_small_integers(engine: Engine, *examples: Any) -> None:
    """Start the finished analysis again if it relied on the presumption, and should not have."""
    if not engine.presumes_small_integers:
        return
    # A program must be right for the integers of later calls, and an error must hold for any integer. So neither may
    # rest on the presumption, except under a gradient, which cannot do without dtypes.
    decides = (engine.building or bool(engine.frame.findings)) and not engine.transforms
    decides = decides and _decides_by_dtype(engine.region)
    if decides or _meets_wide_integers(engine.region, [*examples, *(real for real, _ in engine.objects.values())]):
        engine.refute(SMALL_INTEGERS)


def demand_loop_bodies(engine: Engine) -> None:
    """Start again if an integer may have grown in a loop that has no typed body, as when no program is written."""
    if engine.presumes_small_integers and STEADY_INTEGERS not in engine.restart_state.refuted:
        bare = (node for node in _nodes(engine.region) if node.primitive in LOOPS and not node.regions)
        if any(INT in members(result.type) for loop in bare for result in loop.results):
            engine.refute(STEADY_INTEGERS)


def _meets_wide_integers(entry: Graph, examples: Iterable[Any]) -> bool:
    """Whether an integer outside int64 is among the examples or the constants, or is computed straight from them."""
    numbers = [number for example in examples for number in (example, *gc.get_referents(example))]
    ends = [arg.type for node in _nodes(entry) if node.primitive.name == "range" for arg in node.args]
    numbers += [end.value for end in ends if type(end) is Const]  # a loop's counter comes close to these
    largest = max((_magnitude(number) for number in numbers if type(number) is int), default=0)
    bounds: dict[Node, int] = defaultdict(lambda: largest)
    reaches = ((_reach_in_loop if n.primitive in LOOPS and n.regions else _reach)(n, bounds) for n in _nodes(entry))
    return largest >= _LIMIT or any(reach >= _LIMIT for reach in reaches)


def _reach_in_loop(loop: Apply, bounds: dict[Node, int]) -> int:
    """The magnitude that integers reach by being carried from one iteration to the next."""
    nodes = list(within(loop))
    compared = [arg for node in nodes if node.primitive.name in _COMPARISONS for arg in node.args if _is_int(arg)]
    if loop.primitive is core.loop:  # a test tells how far its counter runs
        iterations = max((_bound(arg, bounds) for arg in compared), default=0)
    else:
        items = loop.args[0].type
        length = items.shape[0] if type(items) is Array and items.shape else getattr(items, "length", None)
        iterations = length if type(length) is int else bounds[loop.regions[0].parameters[0]]
    tested = set(map(_origin, compared))  # these are taken to be kept in bounds by their tests
    flows = [pair for node in reversed(nodes) for pair in inflows(node).items() if pair[0] not in tested]
    growing, reach = [node for node in nodes if node.primitive.name in _GROWTH and _is_int(node)], 0
    for _ in range(min(iterations, limits.GROWTH_ITERATIONS)):
        for target, given in flows:
            bounds[target] = max([0, *[_bound(each, bounds) for each, _ in given]])
        for node in growing:
            if (reach := _reach(node, bounds)) >= _LIMIT:
                return reach
    return reach


def _is_int(node: Node) -> bool:
    return node.type is not None and int in map(scalar_kind, members(node.type))


def _bound(node: Node, bounds: dict[Node, int]) -> int:
    if not _is_int(node):
        return 0
    return _magnitude(node.type.value) if type(node.type) is Const else bounds[_origin(node)]


def _origin(node: Node) -> Node:
    """The value itself, where it only passes through a tuple, as in `a, b = b, a + b`."""
    node = without_assumptions(node)
    if type(node) is Apply and node.primitive is core.tuple_getitem:
        match node.args:
            case [Apply(primitive=core.make_tuple, args=items), Constant(value=int(position))]:
                return _origin(items[position])
    return node


def _decides_by_dtype(entry: Graph) -> bool:
    """Whether a program would behave otherwise if an array that is made from integers had another dtype."""
    return any(
        type(operand) is Array and any(is_dtype(operand.dtype, dtype) for dtype in dtypes)
        for node in _nodes(entry)
        if (dtypes := _DECIDED_BY_DTYPE.get(node.op_name)) and node.args
        for operand in members(node.args[0].type)
    )


def _nodes(entry: Graph) -> Iterable[Apply]:
    return (node for graph in functions(entry) for node in graph.walk())


def _magnitude(number: int) -> int:
    return ~number if number < 0 else number


def _reach(node: Apply, bounds: dict[Node, int]) -> int:
    """The magnitude of the node's operands and result. That of the result is added to `bounds`."""
    sizes = [_bound(arg, bounds) for arg in node.args if _is_int(arg)]
    grow = _GROWTH.get(node.primitive.name)
    if grow and len(sizes) == len(node.args) and _is_int(node):
        bounds[node] = grow(*sizes)
        sizes.append(bounds[node])
    return max(sizes, default=0)
