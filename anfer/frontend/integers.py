"""When to drop the presumption that an unknown `int` gives int64. See `ops.numpy.common.integers`."""

import gc
from collections.abc import Iterable
from typing import Any

from anfer.analysis.engine import Engine
from anfer.analysis.frames import SMALL_INTEGERS, STEADY_INTEGERS
from anfer.analysis.lattice.values import INT, Array, Const, inside, members, scalar_kind
from anfer.frontend.magnitudes import magnitude, outgrows_int64
from anfer.ir.graph import Apply, Graph, functions
from anfer.ir.regions import LOOPS
from anfer.ops.numpy.basic.ufuncs import I64
from anfer.ops.numpy.common.conventions import FLOAT64
from anfer.ops.numpy.common.operands import is_dtype
from anfer.ops.python.builtins.scalars import int_

# The ops whose result is folded from an operand's dtype, each with the dtypes that the presumption may have given.
_DECIDED_BY_DTYPE = {
    "dtype": (I64, FLOAT64),  # `np.array([n, 0.5])` may hold objects
    **dict.fromkeys(("result_type", "isinstance", "type", "hasattr", "astype", "asarray", "int64"), (I64,)),
}


def confirm_small_integers(engine: Engine, *examples: Any, trusts_text: bool = False) -> None:
    """Start the finished analysis again if it relied on the presumption, and should not have.

    A text may spell any integer. `trusts_text` is for `check`, whose errors would be lost with the dtypes.
    """
    if not engine.presumes_small_integers:
        return
    # A program must be right for the integers of later calls, and an error must hold for any integer. So neither may
    # rest on the presumption, except under a gradient, which cannot do without dtypes.
    if engine.building or engine.frame.findings:
        decides = any(_readers_of_dtypes(engine.region))
    else:  # a type may rest on it, but may not leave out a path that a wide integer would take
        decides = not trusts_text and _tests_a_dtype(engine.region)
    parses = not (trusts_text or engine.transforms) and any(map(_parses_integer, _nodes(engine.region)))
    if (
        (decides and not engine.transforms)
        or parses
        or _meets_wide_integers(engine.region, [*examples, *(real for real, _ in engine.objects.values())])
    ):
        engine.refute(SMALL_INTEGERS)


def demand_loop_bodies(engine: Engine) -> None:
    """Start again if an integer may have grown in a loop that has no typed body, as when no program is written."""
    if engine.presumes_small_integers and STEADY_INTEGERS not in engine.restart_state.refuted:
        bare = [node for node in _nodes(engine.region) if node.primitive in LOOPS and not node.regions]
        writes_objects = bare and engine.heap.version
        if writes_objects or any(INT in inside(result.type) for loop in bare for result in loop.results):
            engine.refute(STEADY_INTEGERS)


def _meets_wide_integers(entry: Graph, examples: Iterable[Any]) -> bool:
    """Whether an integer outside int64 is among the examples or the constants, or is computed from them."""
    numbers = [number for example in examples for number in (example, *gc.get_referents(example))]
    ends = [arg.type for node in _nodes(entry) if node.primitive.name == "range" for arg in node.args]
    numbers += [end.value for end in ends if type(end) is Const]  # a loop's counter comes close to these
    return outgrows_int64(entry, max((magnitude(number) for number in numbers if type(number) is int), default=0))


def _parses_integer(node: Apply) -> bool:
    is_open = node.primitive is int_ and node.type is INT and bool(node.args)
    return is_open and any(scalar_kind(text) in (str, bytes) for text in members(node.args[0].type))


def _readers_of_dtypes(entry: Graph) -> Iterable[Apply]:
    """What would give another result if an array that is made from integers had another dtype."""
    return (
        node
        for node in _nodes(entry)
        if (dtypes := _DECIDED_BY_DTYPE.get(node.op_name)) and node.args
        for operand in members(node.args[0].type)
        if type(operand) is Array and any(is_dtype(operand.dtype, dtype) for dtype in dtypes)
    )


def _tests_a_dtype(entry: Graph) -> bool:
    """Whether such a result may serve for more than to make an array, as it does in `np.zeros(3, a.dtype)`."""
    makers = {node for node in _nodes(entry) if type(node.type) is Array}
    ingredients = {arg for node in makers for arg in node.args}
    return any(node not in makers and node not in ingredients for node in _readers_of_dtypes(entry))


def _nodes(entry: Graph) -> Iterable[Apply]:
    return (node for graph in functions(entry) for node in graph.walk())
