"""Splitting the untyped body of a generator at its yields.

A continuation is a closure that runs the body from some point on, and has captured the values that are live there.
Calling it gives `(item, the next continuation)`, or None if the body ends.
"""

from collections.abc import Iterable, Mapping, Sequence

from anfer.analysis.constants import constant, constant_for
from anfer.ir import core
from anfer.ir.cloning import Cloner, clone
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, Result, link_users
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.regions import JUMPS, LOOPS, exits_of, owners, substitute
from anfer.ir.source import Span
from anfer.ops.python.protocols.generators import close_generator, open_generator, yield_value
from anfer.ops.python.protocols.syntax import yield_from
from anfer.ops.python.protocols.truth import is_
from anfer.ops.resumable.protocol import advance, source

Point = tuple[Graph, int]  # a region, and a position in it
_PAUSES = (yield_value, yield_from)
_GUARDS = (core.try_, core.finally_, core.with_)


def _add(region: Graph, span: Span, primitive: Primitive, *args: object) -> Apply:
    operands = [arg if isinstance(arg, Node) else constant(arg) for arg in args]
    region.body.append(Apply(primitive, operands, (), span, region))
    return region.body[-1]


def _within(node: Apply, primitives: Sequence[Primitive]) -> bool:
    return any(inner.primitive in primitives for region in node.regions for inner in region.walk())


def can_split(generator: Graph) -> bool:
    """A continuation cannot start inside a `try` or a `with`, nor be called from one. It returns no value."""
    nodes = list(generator.walk())
    if any(node.primitive in _GUARDS and _within(node, (*_PAUSES, *JUMPS)) for node in nodes):
        return False
    returned = (node.args[1] for node in nodes if node.primitive is close_generator)
    if not all(type(value) is Constant and value.value is None for value in returned):
        return False
    return not any(type(arg) is Apply and arg.primitive is yield_from for node in nodes for arg in node.args)


def to_plain_loop(loop: Apply, items: Node) -> None:
    """Turn a `for_each` into a `loop` that advances what `source` gave. It carries a position after its own values."""
    body, start, done, otherwise = loop.regions[0], Graph(), Graph(), Graph()
    item, position = body.parameters.pop(0), body.add_parameter("position")
    box = _add(start, loop.span, advance, items, position)
    _add(start, loop.span, core.cond, _add(start, loop.span, is_, box, None)).regions = done, otherwise
    _add(done, loop.span, core.break_, *body.parameters)
    _add(otherwise, loop.span, core.yield_)
    taken = _add(start, loop.span, core.tuple_getitem, box, 0)
    taken.name, following = item.name, _add(start, loop.span, BY_KEY["operator.add"], position, 1)
    for region in exits_of(body, *JUMPS):
        region.exit.args.append(following)
    substitute(body, {item: taken})
    body.body[:0] = start.body
    loop.primitive, loop.args = core.loop, [*loop.args[1:], constant(0)]
    loop.results += (Result(loop, None, UNTYPED, loop.span),)


def _simplify(region: Graph) -> None:
    """Leave `yield_value(item)` as the only pause, and `loop` as the only loop around one."""
    nodes, region.body = region.body, []
    for node in nodes:
        if node.primitive is yield_from:
            body = Graph()
            _add(body, node.span, yield_value, None, body.add_parameter(None))
            _add(body, node.span, core.continue_)
            node.primitive, node.args, node.regions = core.for_each, node.args[1:], (body,)
        for inner in node.regions:
            _simplify(inner)
        if node.primitive in LOOPS and _within(node, _PAUSES):
            if node.primitive is core.for_each:
                to_plain_loop(node, _add(region, node.span, source, node.args[0]))
            # The loop gets its own nodes for its operands, so that a continuation can enter it with other values.
            node.args = [_add(region, node.span, core.assume, arg) for arg in node.args]
        elif node.primitive in (yield_value, core.return_):
            node.args = node.args[1:]
        if node.primitive not in (open_generator, close_generator):
            region.body.append(node)


def _free(nodes: Sequence[Apply], later: Sequence[Node] = ()) -> list[Node]:
    """What these applications use, or is needed later, and they do not define."""
    every = list(Graph(body=list(nodes)).walk())
    regions = [region for node in every for region in node.regions]
    defined = {*every, *(r for node in every for r in node.results), *(p for r in regions for p in r.parameters)}
    used = dict.fromkeys([*(arg for node in every for arg in node.args), *later])
    return [node for node in used if node not in defined and type(node) is not Constant]


def _point_of(node: Apply, offset: int = 0) -> Point:
    return node.graph, node.graph.body.index(node) + offset


class Continuations:
    """The graphs of one generator's continuations, each made when another first refers to it."""

    def __init__(self, generator: Graph) -> None:
        self.function = clone(generator)
        _simplify(self.function)
        sent = [node for node in self.function.walk() if node.primitive is yield_value]
        substitute(self.function, dict.fromkeys(sent, constant(None)))  # one that is sent anything is left to Python
        link_users(self.function)
        self.graphs: dict[Point, tuple[Graph, list[Node]]] = {}

    def first(self, operands: Sequence[Node]) -> tuple[Graph, list[Node]]:
        """The graph that starts the body, and which of the values for the generator's parameters it captures."""
        graph, live = self._from((self.function, 0))
        given: dict[Node, Node] = dict(zip(self.function.parameters, operands))
        return graph, [given[node] for node in live]

    def _live(self, point: Point) -> list[Node]:
        region, position = point
        later: list[Node] = []
        if owner := region.owner:
            later = [node for node in self._live(_point_of(owner, 1)) if node not in owner.results]
            if owner.primitive is core.loop:
                later += [node for node in _free(region.body) if node not in region.parameters]
        return _free(region.body[position:], later)

    def _from(self, point: Point) -> tuple[Graph, list[Node]]:
        if point not in self.graphs:
            (region, position), live = point, self._live(point)
            graph = Graph(self.function.name, span=self.function.span, captures=len(live))
            self.graphs[point] = graph, live
            copies: dict[Node, Node] = {node: graph.add_parameter(node.name, UNTYPED, node.span) for node in live}
            _Resumption(self, copies, {*owners(region)}).body(region.body[position:], graph)
            link_users(graph)
        return self.graphs[point]

    def closure(self, target: Graph, span: Span, point: Point, copies: Mapping[Node, Node]) -> Node:
        graph, live = self._from(point)
        return _add(target, span, core.closure, constant_for(graph), *[copies[node] for node in live])


class _Resumption(Cloner):
    """Copies a body up to its yields. It starts inside the applications `entered`, whose exits become calls."""

    def __init__(self, continuations: Continuations, copies: dict[Node, Node], entered: set[Apply]) -> None:
        super().__init__(copies)
        self.closure, self.entered = continuations.closure, entered

    def body(self, nodes: Iterable[Apply], target: Graph) -> None:
        for node in nodes:
            if result := self._returned_at(node, target):
                _add(target, node.span, core.return_, result)
                return
            if _never_completes(self.application(node, target)):  # each way through it has come to a yield
                _add(target, node.span, core.unreachable)
                return

    def _returned_at(self, node: Apply, target: Graph) -> Node | None:
        """What the continuation gives, if it ends here."""
        if node.primitive is yield_value:
            rest = self.closure(target, node.span, _point_of(node, 1), self.copies)
            return _add(target, node.span, core.make_tuple, self.operands(node)[0], rest)
        if node.primitive is core.return_:
            return constant(None)
        if (left := _left_by(node)) not in self.entered:
            return None
        again = node.primitive is core.continue_
        passed = dict(zip(left.args if again else left.results, self.operands(node)))
        rest = self.closure(target, node.span, _point_of(left, not again), self.copies | passed)
        return _add(target, node.span, core.call, rest)


def _never_completes(node: Apply) -> bool:
    if node.primitive is core.loop:
        return not any(exits_of(node.regions[0], core.break_))
    return node.primitive is core.cond and all(region.exit.primitive is not core.yield_ for region in node.regions)


def _left_by(node: Apply) -> Apply | None:
    """The structured application that an exit hands its values to."""
    if node.primitive in JUMPS:
        return next(owner for owner in owners(node.graph) if owner.primitive in LOOPS)
    return node.graph.owner if node.primitive is core.yield_ else None
