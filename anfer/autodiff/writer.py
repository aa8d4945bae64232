"""Writing the applications that a gradient is made of."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from anfer.analysis.constants import constant
from anfer.analysis.lattice.order import as_many, includes
from anfer.analysis.lattice.values import FLOAT, NEVER, NONE, Array, Items, Many, Opaque, Value, abstract, tuple_of
from anfer.autodiff.kinds import cotangent_type, only_dtype
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.optimizer.dataflow.kinds import fixed_shape
from anfer.optimizer.writer import GraphWriter


def line_of(node: Node | Diagnostic) -> Constant:
    """For a check that the program makes, the file and the line to blame."""
    return constant((node.span.source.path, node.span.line))


class Writer(GraphWriter):
    """Also writes tapes, and the arithmetic of cotangents."""

    def refusal(self, what: str, at: Node | Diagnostic) -> Node:
        """Raises at run time: a gradient cannot pass through this."""
        return self.emit(OPS.refuse, [constant(f"a gradient cannot pass through {what}"), line_of(at)], NEVER)

    def choice(self, test: Node, branches: Sequence[Callable[[], Node]], value: Value) -> Node:
        """An `if` and an `else`. Each function writes one of them, and gives its value."""
        regions = [Graph(), Graph()]
        for region, write in zip(regions, branches):
            with self.into(region.body):
                self.end_with(core.yield_, write())
        return self.structured(core.cond, [test], regions, [value])[0]

    def new_list(self, item: Value) -> Node:
        """An empty list, typed for all that will be appended."""
        return self.emit(core.assume, [self.emit(core.make_list, [], Items(list, ()))], Many(list, item))

    def append(self, items: Node, item: Node) -> None:
        self.emit(OPS.append, [items, item], NONE)

    @contextmanager
    def for_each(self, *lists: Node) -> Iterator[list[Node]]:
        """Write the body of a loop over lists, side by side."""
        types = [(as_many(each.type) if type(each.type) is Items else each.type_as(Many)).item for each in lists]
        body = Graph()
        together = len(lists) > 1
        source = self.emit(OPS.zip, lists, iterator_over(zip, *lists)) if together else lists[0]
        item = body.add_parameter(None, tuple_of(*types) if together else types[0])
        with self.into(body.body):
            yield self.unpacked(item) if together else [item]
            self.emit(core.continue_, [])
        self.structured(core.for_each, [source], [body])

    def leaves(self, nest: Node) -> Node:
        return self.op(OPS.leaves, nest, nest)

    def copied(self, value: Node, is_nest: bool) -> Node:
        if type(value.type) is Array and value.type.shape:
            return self.emit(OPS.row_major_copy, [value], value.type)
        if not is_nest:
            return self.emit(OPS.fresh, [value], value.type)
        leaves = self.leaves(value)
        return self.emit(OPS.rebuilt, [value, self.emit(OPS.fresh, [leaves], leaves.type)], value.type)

    # Cotangents.

    def filled(self, like: Node, number: int = 0) -> Node:
        """The cotangent of `like` that has this number everywhere. Only a scalar may be given another than 0."""
        wanted = cotangent_type(like.type)
        shape, dtype = fixed_shape(wanted), only_dtype(wanted)
        if shape is None or dtype is None:
            zeros = self.emit(OPS.zero_cotangent, [like], wanted)
            return self.emit(OPS.add, [zeros, constant(number)], wanted) if number else zeros
        if shape:
            return self.emit(OPS.zeros, [constant(shape), constant(dtype)], wanted)
        scalar = constant(float(number) if wanted is FLOAT else dtype.type(number))
        scalar.name = "one" if number else "zero"
        return scalar

    def fitted(self, g: Node, value: Value) -> Node:
        """A cotangent that has the right shape, in the form that those of values of this type have."""
        wanted = cotangent_type(value)
        if g.type is wanted or includes(wanted, g.type):
            return g
        if wanted is FLOAT:
            return self.emit(OPS.float, [g], FLOAT)
        dtype, is_array = only_dtype(wanted), all(type(option) is Array for option in g.type.parts or [g.type])
        if is_array and (dtype is None or dtype is only_dtype(g.type)):
            return self.emit(core.assume, [g], wanted)
        return self.emit(OPS.cast, [g, constant(dtype or np.dtype(float))], wanted)

    def added(self, a: Node | None, b: Node, value: Value) -> Node:
        return b if a is None else self.emit(OPS.add, [a, b], cotangent_type(value))


def iterator_over(kind: type, *sources: Node) -> Value:
    return Opaque(kind, (abstract(True), *[source.type for source in sources]))
