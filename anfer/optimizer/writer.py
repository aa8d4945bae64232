"""Writing new typed applications."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import NEVER, Items, Value, tuple_of
from anfer.analysis.terms import Tracer
from anfer.ir import core
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, Result
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.regions import substitute
from anfer.ir.source import NOWHERE, Span

_UNPLACED = Graph()


class GraphWriter(Tracer):
    """Appends to `emitted`. Use lists and parent links are set once a whole function is finished."""

    def __init__(self, body: list[Apply] | None = None, span: Span = NOWHERE) -> None:
        super().__init__(span)
        self.emitted = [] if body is None else body

    @contextmanager
    def into(self, body: list[Apply]) -> Iterator[None]:
        outer, self.emitted = self.emitted, body
        try:
            yield
        finally:
            self.emitted = outer

    @contextmanager
    def when(self, test: Node) -> Iterator[None]:
        """Write an `if` with no `else`. Its body must end with an exit."""
        taken = Graph()
        with self.into(taken.body):
            yield
        self.structured(core.cond, [test], [taken, self.region(core.yield_)])

    def rewrite(self, function: Graph, form: Callable[[Self, Apply], Node | None]) -> bool:
        """Go through the applications in order. `form` may write others before each, and give a value to replace it.

        Operands are replaced at the end, so the use lists hold until then. Answers whether anything was replaced.
        """
        replaced: dict[Node, Node] = {}

        def visit(region: Graph) -> None:
            body: list[Apply] = []
            with self.into(body):
                for node in region.body:
                    self.span = node.span
                    if (result := form(self, node)) is None:
                        body.append(node)
                    else:
                        replaced[node] = result
                        result.name = result.name or (None if type(result) is Constant else node.name)
                    for inner in node.regions:
                        visit(inner)
            region.body = body

        visit(function)
        substitute(function, replaced)
        return bool(replaced)

    def op(self, primitive: Primitive | str, *args: Any, **options: Any) -> Node:
        """An application whose type is inferred."""
        primitive = BY_KEY[primitive] if isinstance(primitive, str) else primitive
        return self.apply(primitive, [self.node(arg) for arg in (*args, *options.values())], tuple(options))

    def emit(self, primitive: Primitive | str, args: Sequence[Node], value: Value = NEVER) -> Apply:
        """An application whose type is known."""
        primitive = BY_KEY[primitive] if isinstance(primitive, str) else primitive
        self.emitted.append(Apply(primitive, list(args), (), self.span, _UNPLACED, value))
        return self.emitted[-1]

    def structured(
        self, primitive: Primitive, args: Sequence[Node], regions: Sequence[Graph], types: Sequence[Value] = ()
    ) -> tuple[Result, ...]:
        node = self.emit(primitive, args, UNTYPED)
        node.regions, node.results = tuple(regions), tuple(Result(node, None, value, self.span) for value in types)
        return node.results

    def region(self, exit: Primitive, values: Sequence[Node] = ()) -> Graph:
        """A region that only leaves."""
        return Graph(body=[Apply(exit, list(values), (), self.span, _UNPLACED, NEVER)])

    def end_with(self, exit: Primitive, value: Node) -> None:
        self.emit(core.unreachable, []) if value.type is NEVER else self.emit(exit, [value])

    def retyped(self, node: Node, value: Value) -> Node:
        if node.type is value:
            return node
        assumed = self.emit(core.assume, [node], value)
        assumed.name = node.name
        return assumed

    def packed(self, items: Sequence[Node]) -> Node:
        return self.emit(core.make_tuple, items, tuple_of(*[item.type for item in items]))

    def unpacked(self, items: Node) -> list[Node]:
        sequence = items.type_as(Items)
        read = OPS.list_getitem if sequence.kind is list else core.tuple_getitem
        return [self.emit(read, [items, constant(i)], value) for i, value in enumerate(sequence.items)]
