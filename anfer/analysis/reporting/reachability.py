"""Which errors to believe, on a path that the analysis could not decide.

`if loss < best:` depends on data, and may well go either way. Two other kinds of test may guard a dead path:

- `if sparse.issparse(x):` asks unknown code what kind of value `x` is, and the branch may be there for another kind
  than the one it has here. Such a test is called opaque.
- `if count > 0:` may be undecided only because the analysis merged the values that `count` has on several paths, or on
  several iterations. Each real run may decide it in just the way that keeps the branch from failing.
"""

from collections.abc import Sequence

from anfer import limits
from anfer.analysis.context import RuleContext
from anfer.analysis.frames import Cause, Finding, Frame
from anfer.analysis.heap.store import Heap
from anfer.analysis.lattice.identities import anonymous
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import ANY, Array, Items, Many, Shaped, Symbolic, Union, Value, is_constant, members
from anfer.analysis.reporting.faults import Fault, OutOfBounds
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, Result
from anfer.ir.primitive import Primitive, primitive_for

OPAQUE_TEST_DEPTH = 2**20  # what an opaque test adds to the undecided depth. Other tests never add up to it
ABOUT_SHAPES = frozenset({"shape", "broadcast", "axis", "cast"})
_SEEK_NAN = frozenset({"isnan", "isinf", "isfinite"})
_FOR_ANY_VALUES = frozenset({Cause.SHAPE, Cause.CALL, Cause.NAME})


def cause_of(context: RuleContext, fault: Fault, primitive: Primitive, args: Sequence[Node]) -> Cause:
    operands = [context.export(arg.type) for arg in args]
    indexes_array = fault.code == "index" and operands and any(isinstance(x, Shaped) for x in members(operands[0]))
    if fault.code in ABOUT_SHAPES or indexes_array:
        return Cause.EXTENT if isinstance(fault, OutOfBounds) or any(map(is_empty, operands)) else Cause.SHAPE
    if fault.code == "arity":
        named = type(args[0]) is Constant if primitive is core.call else primitive_for(primitive.run) is primitive
        return Cause.CALL if named else Cause.VALUE
    return Cause.NAME if primitive is core.load_global or fault.code == "import" else Cause.VALUE


def is_empty(value: Value) -> bool:
    match value:
        case Shaped(_, shape):
            return 0 in (shape or ())
        case Items(kind, items):
            return kind is list and not items
        case Many(_, _, length):
            return length == 0
    return False


def is_about_shapes(finding: Finding) -> bool:
    """Such an error counts even behind an opaque test."""
    return finding.cause in (Cause.SHAPE, Cause.EXTENT)


def may_be_dead(frame: Frame, heap: Heap, finding: Finding) -> bool:
    """Whether the error depends on values, and lies behind a test that merged values left undecided."""
    if finding.exception and any(_has_one_answer(frame, test, limits.TRACED_OPERATIONS) for test in frame.undecided):
        return True
    if not finding.exception or finding.cause in _FOR_ANY_VALUES:
        return False
    return not all(_comes_from_data(heap, frame, test, limits.TRACED_OPERATIONS) for test in frame.undecided)


def _has_one_answer(frame: Frame, node: Node, depth: int) -> bool:
    """Whether a test may rest on a handler that never runs, or on a search for NaN among integers."""
    if type(node) is not Apply or node.primitive is core.call or not depth:
        return False
    if node.primitive is core.cell_get:
        return type(node.type) is Union and node.args[0] in map(frame.env.get, _set_by_handlers(frame.typed.origin))
    if node.primitive.name in _SEEK_NAN and type(operand := node.args[0].type) is Array:
        return operand.dtype is not None and operand.dtype.kind in "biu"
    return any(_has_one_answer(frame, arg, depth - 1) for arg in node.args)


def _set_by_handlers(function: Graph) -> list[Node]:
    """The cells. A variable that a `try` assigns lives in one."""
    handlers = (each for node in function.walk() if node.primitive is core.try_ for each in node.regions[1:])
    return [node.args[0] for each in handlers for node in each.walk() if node.primitive is core.cell_set]


def _comes_from_data(heap: Heap, frame: Frame, node: Node, depth: int) -> bool:
    """Whether the typed node is unknown because the program's input is, and not because precision was lost."""
    value = anonymous(node.type)
    if ANY in members(value) or type(value) is Symbolic or node in frame.counters:
        return True
    if is_constant(value) or not depth or any(ref in heap.written for ref in value.refs):
        return False
    if isinstance(value, Shaped):
        return value.shape is not None and UNKNOWN not in value.shape
    if type(node) is Parameter and node.graph is frame.typed:
        if frame.caller is None or not frame.operands:
            return True
        given = frame.operands[frame.typed.parameters.index(node)]
        return given.type is node.type and _comes_from_data(heap, frame.caller, given, depth - 1)
    if type(value) is Union:
        return False
    if type(node) is Constant:  # a global that is bound once, by the top level of a script
        stores = (each.args for each in frame.typed.walk() if each.primitive is core.store_global)
        if bound := next((args[1] for args in stores if args[0].known_value.name == node.name), None):
            return anonymous(bound.type) is value and _comes_from_data(heap, frame, bound, depth - 1)
        return frame.caller is not None and _comes_from_data(heap, frame.caller, node, depth)
    if type(node) is Result and node.owner.primitive is core.cond:
        varying = [source for source in sources_of(node) if not is_constant(source.type)]
        return all(_comes_from_data(heap, frame, source, depth - 1) for source in varying)
    if type(node) is not Apply or node.primitive in (core.call, core.cell_get):
        return False
    if node.primitive is core.load_global:
        return node.args[0].type in frame.counters
    draws = getattr(node.primitive.effects, "world", False)  # a random number, the time, a line of input
    return draws or any(_comes_from_data(heap, frame, arg, depth - 1) for arg in node.args)


def sources_of(result: Result) -> list[Node]:
    """The test and the operands of an `and`, an `or` or a chain of comparisons."""
    position, owner = result.owner.results.index(result), result.owner
    given = [region.exit.args for region in owner.regions if len(region.exit.args) == len(owner.results)]
    return [*owner.args, *(args[position] for args in given)]


def asks_unknown_code(test: Node, depth: int = limits.TESTED_OPERATIONS) -> bool:
    if test.type is not None and ANY in members(test.type):
        return True
    sources: list[Node] = []
    if type(test) is Result:
        sources = sources_of(test)
    elif type(test) is Apply and test.primitive.name != core.call.name:
        sources = test.args
    return depth > 0 and any(asks_unknown_code(source, depth - 1) for source in sources)
