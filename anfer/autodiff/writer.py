"""Writing typed applications, and the arithmetic of cotangents."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from anfer.analysis.lattice.order import as_many, includes
from anfer.analysis.lattice.values import FLOAT, NEVER, NONE, Array, Items, Many, Opaque, Value, abstract, tuple_of
from anfer.analysis.terms import Tracer
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.kinds import cotangent_type, fixed_shape, only_dtype
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node, Result
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.source import NOWHERE, Span

_UNPLACED = Graph()


def constant(real: Any) -> Constant:
    return Constant(real, abstract(real))


def place_of(node: Node | Diagnostic) -> Constant:
    """For a check that the program makes, the file and the line to blame."""
    return constant((node.span.source.path, node.span.line))


def substitute(graph: Graph, replaced: Mapping[Node, Node]) -> None:
    """Change the operands throughout a graph. A replacement may have been replaced in its turn."""
    for node in graph.walk() if replaced else ():
        for position, arg in enumerate(node.args):
            while arg in replaced:
                arg = node.args[position] = replaced[arg]


def hidden(defining: Graph, using: Graph) -> list[Node]:
    """The values defined directly in one region that another uses."""
    defined = {*defining.parameters, *defining.body, *[result for node in defining.body for result in node.results]}
    return list({arg: None for node in using.walk() for arg in node.args if arg in defined})


class Writer(Tracer):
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

    def op(self, key: str, *args: Any, **options: Any) -> Node:
        """An application whose type is inferred."""
        return self.apply(BY_KEY[key], [self.node(arg) for arg in (*args, *options.values())], tuple(options))

    def emit(self, primitive: Primitive | str, args: Sequence[Node], value: Value | None = NEVER) -> Apply:
        """An application whose type is known."""
        primitive = BY_KEY[primitive] if isinstance(primitive, str) else primitive
        self.emitted.append(Apply(primitive, list(args), (), self.span, _UNPLACED, value))
        return self.emitted[-1]

    def structured(
        self, primitive: Primitive, args: Sequence[Node], regions: Sequence[Graph], types: Sequence[Value] = ()
    ) -> tuple[Result, ...]:
        node = self.emit(primitive, args, None)
        node.regions, node.results = tuple(regions), tuple(Result(node, None, value, self.span) for value in types)
        return node.results

    def region(self, exit: Primitive, values: Sequence[Node] = ()) -> Graph:
        """A region that only leaves."""
        return Graph(body=[Apply(exit, list(values), (), self.span, _UNPLACED, NEVER)])

    def refusal(self, what: str, at: Node | Diagnostic) -> Node:
        """Raises at run time: a gradient cannot pass through this."""
        return self.emit("anfer.refuse", [constant(f"a gradient cannot pass through {what}"), place_of(at)], NEVER)

    def end_with(self, exit: Primitive, value: Node) -> None:
        self.emit(core.unreachable, []) if value.type is NEVER else self.emit(exit, [value])

    def retyped(self, node: Node, value: Value) -> Node:
        if node.type is value:
            return node
        assumed = self.emit(core.assume, [node], value)
        assumed.name = node.name
        return assumed

    # Tuples and lists.

    def packed(self, items: Sequence[Node]) -> Node:
        return self.emit(core.make_tuple, items, tuple_of(*[item.type for item in items]))

    def unpacked(self, items: Node) -> list[Node]:
        read = "list_getitem" if items.type.kind is list else core.tuple_getitem
        return [self.emit(read, [items, constant(i)], value) for i, value in enumerate(items.type.items)]

    def new_list(self, item: Value) -> Node:
        """An empty list, typed for all that will be appended."""
        return self.emit(core.assume, [self.emit(core.make_list, [], Items(list, ()))], Many(list, item))

    def append(self, items: Node, item: Node) -> None:
        self.emit("list.append", [items, item], NONE)

    @contextmanager
    def for_each(self, *lists: Node) -> Iterator[list[Node]]:
        """Write the body of a loop over lists, side by side."""
        types, body = [as_many(each.type).item for each in lists], Graph()
        together = len(lists) > 1
        source = self.emit("builtins.zip", lists, iterator_over(zip, *lists)) if together else lists[0]
        item = body.add_parameter(None, tuple_of(*types) if together else types[0])
        with self.into(body.body):
            yield self.unpacked(item) if together else [item]
            self.emit(core.continue_, [])
        self.structured(core.for_each, [source], [body])

    def leaves(self, nest: Node) -> Node:
        return self.op(keys.LEAVES, nest, nest)

    def copied(self, value: Node, is_nest: bool) -> Node:
        if type(value.type) is Array and value.type.shape:
            return self.emit("ndarray.copy", [value], value.type)
        if not is_nest:
            return self.emit(keys.FRESH, [value], value.type)
        leaves = self.leaves(value)
        return self.emit(keys.REBUILT, [value, self.emit(keys.FRESH, [leaves], leaves.type)], value.type)

    # Cotangents.

    def filled(self, like: Node, number: int = 0) -> Node:
        """The cotangent of `like` that has this number everywhere. Only a scalar may be given another than 0."""
        wanted = cotangent_type(like.type)
        shape, dtype = fixed_shape(wanted), only_dtype(wanted)
        if shape is None or dtype is None:
            zeros = self.emit("anfer.zero_cotangent", [like], wanted)
            return self.emit(keys.ADD, [zeros, constant(number)], wanted) if number else zeros
        if shape:
            return self.emit("numpy.zeros", [constant(shape), constant(dtype)], wanted)
        scalar = constant(float(number) if wanted is FLOAT else dtype.type(number))
        scalar.name = "one" if number else "zero"
        return scalar

    def fitted(self, g: Node, value: Value) -> Node:
        """A cotangent that has the right shape, in the form that those of values of this type have."""
        wanted = cotangent_type(value)
        if g.type is wanted or includes(wanted, g.type):
            return g
        if wanted is FLOAT:
            return self.emit("builtins.float", [g], FLOAT)
        dtype, is_array = only_dtype(wanted), all(type(option) is Array for option in g.type.parts or [g.type])
        if is_array and (dtype is None or dtype is only_dtype(g.type)):
            return self.emit(core.assume, [g], wanted)
        return self.emit("anfer.cast", [g, constant(dtype or np.dtype(float))], wanted)

    def added(self, a: Node | None, b: Node, value: Value) -> Node:
        return b if a is None else self.emit(keys.ADD, [a, b], cotangent_type(value))


def iterator_over(kind: type, *sources: Node) -> Value:
    return Opaque(kind, (abstract(True), *[source.type for source in sources]))
