"""How large the integers of a typed program become, estimated by running it on their magnitudes alone."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import Array, Const, Items, Value, inside, members, scalar_kind
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.regions import LOOPS, carried, inflows, without_assumptions
from anfer.ops.originals import math

_LIMIT = 2**63
_BITS = 64  # a larger exponent or shift can tell no more, and would be costly to compute
# The magnitude of a result, from those of the operands. Other ops give no more than they get.
_ARITHMETIC: dict[str, Callable[..., int]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a + b,
    "multiply": lambda a, b: a * b,
    "floor_divide": lambda a, b: a // max(b, 1),
    "remainder": lambda a, b: b,
    "bitwise_and": min,
    "power": lambda a, b: a ** min(b, _BITS),
    "left_shift": lambda a, b: a << min(b, _BITS),
    "right_shift": lambda a, b: a >> min(b, _BITS),
    **dict.fromkeys(("factorial", "perm"), lambda n, *_: math.factorial(min(n, _BITS))),
    "comb": lambda n, k: 2 ** min(n, _BITS),
}
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")

Bound = tuple[Any, Any]  # where a magnitude is kept: a dict or a list, and its key there


class _TooWide(Exception):
    pass


def magnitude(number: int) -> int:
    return ~number if number < 0 else number


def outgrows_int64(entry: Graph, largest: int) -> bool:
    """`largest` is the magnitude of any integer that nothing else is known about."""
    try:
        _Estimate(largest).run(entry)
    except (_TooWide, RecursionError):
        return True
    return largest >= _LIMIT


class _Estimate:
    """Every branch is taken. A loop or a recursion goes round as often as its bounds suggest."""

    def __init__(self, largest: int) -> None:
        self.largest = largest
        self.values: dict[Node, int] = {}
        self.held: dict[Value, dict[str | None, int]] = defaultdict(dict)  # by object or variable, and by field
        self.results: dict[Hashable, int] = {}  # of calls, by callee, arguments and the state of `held`
        self.returned: dict[Graph, int] = defaultdict(int)
        self.passed: dict[Graph, list[int]] = {}  # for each running function, the most that its calls have passed
        self.recursive: set[Graph] = set()
        self.raised: list[tuple[Bound, int]] = []  # each change of `held`, with the value before it
        self.steps = 0
        self.is_repeating = False

    def of(self, node: Node, field: str | None = None) -> int:
        """The largest integer in a value, and in the objects that it refers to."""
        found, is_open = _known_integers(node.type)
        if is_open:
            found = max(found, self.values.get(_origin(node), self.largest))
        for place in _places(node.type):
            for name, held in self.held[place].items():
                found = max(found, held) if name is None or field in (name, None) else found
        return found

    def run(self, region: Graph) -> None:
        self.steps += len(region.body)
        if self.steps > limits.GROWTH_STEPS:
            raise _TooWide
        for node in region.body:
            if node.primitive in LOOPS and node.regions:
                self._loop(node)
            elif node.regions:
                for inner in node.regions:
                    self.run(inner)
                self._arrive(node)
            elif callee := callee_of(node):
                self.values[node] = self._call(callee, [self.of(arg) for arg in node.args[1:]])
            elif node.primitive is core.return_:
                function = next(reversed(self.passed), region)
                self.returned[function] = max(self.returned[function], self.of(node.args[0]))
            elif node.primitive not in core.EXITS and node.primitive not in LOOPS:
                self._apply(node)

    def _apply(self, node: Apply) -> None:
        field = _field_of(node)
        given = [self.of(arg, field) for arg in node.args]
        is_arithmetic = _is_int(node) and node.primitive.name in _ARITHMETIC
        if is_arithmetic and all(map(_is_int, node.args)):
            given.append(result := _ARITHMETIC[node.primitive.name](*given))
        elif node.primitive.name == "prod" and _is_int(node):
            given.append(result := given[0] ** min(_length(node.args[0], given[0]), _BITS))
        else:
            result = self.largest if node.primitive.name == "len" else max(given, default=0)
        if max(given, default=0) >= _LIMIT:
            raise _TooWide
        self.values[node] = result if is_arithmetic else max(result, self.largest)
        if not _known_integers(node.type)[1]:  # it may store what it is given, or give a new object that holds it
            stored = max(given[1:] if node.args and _places(node.args[0].type) else given, default=0)
            for place in _places(node.args[0].type) if node.args else ():
                self._raise(self.held[place], field, stored)
            for place in node.type.refs:
                self._raise(self.held[place], None, result)

    def _raise(self, bounds: dict[Any, int], key: Hashable, bound: int) -> None:
        if bound > bounds.get(key, 0):
            self.raised.append(((bounds, key), bounds.get(key, 0)))
            bounds[key] = bound

    def _arrive(self, node: Apply, spared: Iterable[Node] = ()) -> None:
        """Give each result, and each parameter of a loop, the most that flows to it."""
        flows = {target: given for target, given in inflows(node).items() if target not in spared}
        for target, given in flows.items():
            self.values[target] = max([0, *[self.of(source) for source, _ in given]])

    def _loop(self, loop: Apply) -> None:
        body, compared = loop.regions[0], _compared(loop.regions[0])
        if loop.primitive is core.for_each:
            item = self.values[body.parameters[0]] = max(self.of(loop.args[0]), self.largest)
            iterations = _length(loop.args[0], item)
        else:
            iterations = max(map(self.of, compared), default=0)
        tested = set(map(_origin, compared))  # these are taken to be kept in bounds by their tests
        for parameter, first in zip(carried(loop), loop.args[loop.primitive is core.for_each :]):
            self.values[parameter] = max(self.of(first), self.largest * (parameter in tested))

        def iterate() -> None:
            self.run(body)
            self._arrive(loop, tested)

        self._repeat(iterate, iterations, [(self.values, target) for target in inflows(loop) if target not in tested])

    def _call(self, function: Graph, given: list[int]) -> int:
        if function in self.passed:
            self.recursive.add(function)
            self.passed[function][:] = list(map(max, self.passed[function], given))
            return self.returned[function]
        key = function, len(self.raised), self.is_repeating, *given
        if key not in self.results:
            self.passed[function], self.returned[function] = given, 0
            self.values.update(zip(function.parameters, given))
            self.run(function)
            if function in self.recursive:
                self._recurse(function)
            del self.passed[function]
            self.results[key] = self.returned[function]
        return self.results[key]

    def _recurse(self, function: Graph) -> None:
        compared = _compared(function)
        tested = set(map(_origin, compared))

        def descend() -> None:
            passed = zip(function.parameters, self.passed[function])
            self.values.update({parameter: bound for parameter, bound in passed if parameter not in tested})
            self.run(function)

        bounds: list[Bound] = [(self.passed[function], at) for at in range(len(self.passed[function]))]
        self._repeat(descend, max(map(self.of, compared), default=self.largest), [*bounds, (self.returned, function)])

    def _repeat(self, step: Callable[[], None], times: int, variables: Sequence[Bound]) -> None:
        """Rounds are skipped by taking each bound to go on growing as it did, as in Euler's method.

        A skip adds no more than a small share to any bound, and so follows a power as well as a sum. Each round makes
        some bound grow by about that share, or is the last, so few are run however many they stand for.

        In later rounds of an outer loop, an inner one skips all but two, or the work would multiply with each level.
        """
        is_inner, left = self.is_repeating, min(times, limits.GROWTH_ITERATIONS) - 1
        step()
        self.is_repeating, shares = True, limits.GROWTH_SHARES
        while left > 0 and (growth := self._growth(step, variables)):
            share = min(bounds[key] // (gain * shares) for (bounds, key), gain in growth)
            skipped = left - 1 if is_inner else min(left - 1, share)
            for (bounds, key), gain in growth:
                bounds[key] += gain * skipped
                if bounds[key] >= _LIMIT:
                    raise _TooWide
            # A straight line falls short of a power, so a skip counts for a little less than its rounds.
            left -= 1 + (skipped if skipped == left - 1 else skipped * (shares - 1) // shares)
        self.is_repeating = is_inner

    def _growth(self, step: Callable[[], None], variables: Sequence[Bound]) -> list[tuple[Bound, int]]:
        """Run one round. Gives the bounds that have grown, and by how much."""
        before, start = [((bounds, key), bounds[key]) for bounds, key in variables], len(self.raised)
        step()
        before += {(id(bounds), key): ((bounds, key), old) for (bounds, key), old in self.raised[start:][::-1]}.values()
        return [((bounds, key), bounds[key] - old) for (bounds, key), old in before if bounds[key] > old]


@remembered
def _known_integers(value: Value) -> tuple[int, bool]:
    """The largest constant in a value, and whether it holds other integers too."""
    parts = [part for part in inside(value) if scalar_kind(part) is int]
    known = [magnitude(part.value) for part in parts if type(part) is Const]
    return max(known, default=0), len(known) < len(parts)


def _places(value: Value) -> Sequence[Value]:
    return [value] if type(value) is Const and type(value.value) is Slot else value.refs


def _length(iterable: Node, otherwise: int) -> int:
    if type(items := iterable.type) is Items:
        return len(items.items)
    length = items.shape[0] if type(items) is Array and items.shape else getattr(items, "length", None)
    return length if type(length) is int else otherwise


def _compared(region: Graph) -> list[Node]:
    return [arg for node in region.walk() if node.primitive.name in _COMPARISONS for arg in node.args if _is_int(arg)]


def _is_int(node: Node) -> bool:
    return int in map(scalar_kind, members(node.type))


def _field_of(node: Apply) -> str | None:
    """The name of the attribute, or the key, that it reads or writes."""
    match node.args:
        case [_, Constant(value=str(name)), *_]:
            return name
    return None


def _origin(node: Node) -> Node:
    """The value itself, where it only passes through a tuple, as in `a, b = b, a + b`."""
    node = without_assumptions(node)
    if type(node) is Apply and node.primitive is core.tuple_getitem:
        match node.args:
            case [Apply(primitive=core.make_tuple, args=items), Constant(value=int(position))]:
                return _origin(items[position])
    return node
