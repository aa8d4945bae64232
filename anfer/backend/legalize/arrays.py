"""NumPy's arrays as values: a view is taken again from its memory's latest contents, and a write replaces those."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import define

from anfer.analysis.effects import effects_of
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.values import NONE, Array, Items
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.backend.legalize.memory import Bundle, Memory, Object, Step, View, objects_in
from anfer.backend.legalize.writer import Decomposer, shown
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import Effects
from anfer.ir.traits import Trait
from anfer.ops import array
from anfer.ops.array.tracing import dtype_of, shape_of
from anfer.ops.numpy.basic.indexing import array_getitem, array_setitem


@define
class Arrays:
    writer: Decomposer
    memory: Memory

    def new(self, contents: Any, partners: Sequence[Object] | set[Object] = ()) -> Any:
        """The value for what an operation gave: each array in it has a memory of its own."""
        if isinstance(contents, tuple | list):
            items = tuple(self.new(item, partners) for item in contents)
            return items if isinstance(contents, tuple) else self.memory.allocate(Bundle(list, items))
        if isinstance(contents, Term) and type(value := contents.node.type) is Array and value.scalar is False:
            return View(self.memory.allocate(contents, partners), value)
        return contents

    def read(self, view: View) -> Node:
        whole = self.memory.read(view.memory)
        if view.first and view.first[0] is whole:
            return self.writer.stand_in(view.first[1].node, view.type)
        return self.writer.stand_in(self._along(whole.node, view.steps)[-1], view.type)

    def write(self, view: View, contents: Node) -> None:
        wholes = self._along(self.memory.read(view.memory).node, view.steps[:-1])
        for step, whole in reversed(list(zip(view.steps, wholes))):
            contents = self._put_back(step, whole, contents)
        contents = self.writer.stand_in(contents, wholes[0].type)
        self.memory.write(view.memory, self.writer.term(contents), self.writer.span.line)

    def _along(self, whole: Node, steps: Sequence[Step]) -> list[Node]:
        """The array, and each view on the way."""
        taken = [whole]
        for step in steps:
            views = self.writer.apply(step.op, [taken[-1], *step.others], step.keywords)
            taken.append(views if step.item is None else self.writer.term(views)[step.item].node)
        return taken

    def _put_back(self, step: Step, whole: Node, part: Node) -> Node:
        writer = self.writer
        if step.op is array_getitem:
            return self._assigned(whole, step.others[0], part)

        def scattered(whole: Any, part: Any) -> Any:
            """The same view of the elements' serial numbers tells where each came from."""
            flat = array.reshape(whole, (-1,))
            serials = array.reshape(array.iota(shape_of(flat)[0]), shape_of(whole)).node
            numbers = writer.stand_in(serials, Array(np.dtype(np.int64), whole.node.type.shape))
            positions = writer.term(self._along(numbers, [step])[-1])
            return array.reshape(array.scatter(flat, part, (positions,), (0,)), shape_of(whole))

        return writer.stand_in(writer.trace(scattered, [whole, part], ()), whole.type)

    def _assigned(self, target: Node, index: Node, value: Node) -> Node:
        (store,), _ = resolve(array_setitem, [target, index, value], (), self.writer.span)
        return self.writer.decomposed(store, target.type)

    def apply_to_arrays(self, node: Apply, values: Sequence[Any]) -> Any:
        """A typed application, whose arguments are the stand-ins of these values."""
        effects = effects_of(node)
        if effects.opaque and node.primitive.decomposition and not node.unresolved:  # an op of another dialect
            effects = Effects()
        if effects.opaque or (effects.world and not node.primitive.inert):
            raise Unknown(f"{shown(node)}: it has effects outside the program, or is not known")
        if effects.writes:
            return self._writing(node, values, effects)
        result = self.writer.wrap(self.writer.legalized(node))
        if not effects.aliases:
            return self.new(result)
        if isinstance(source := values[0], View) and _is_view(node, values):
            return self._views(source, node, result)
        return self.new(result, objects_in(tuple(each for at, each in enumerate(values) if at in effects.aliases)))

    def _views(self, source: View, node: Apply, result: Any, item: int | None = None) -> Any:
        if isinstance(result, tuple | list):
            return self.new(type(result)(self._views(source, node, each, at) for at, each in enumerate(result)))
        if not isinstance(result, Term) or type(value := result.node.type) is not Array or value.scalar is not False:
            return result
        step = Step(node.primitive, node.args[1:], node.keywords, item)
        return View(source.memory, value, (*source.steps, step), (source.memory.contents, result))

    def _writing(self, node: Apply, values: Sequence[Any], effects: Effects) -> Any:
        writer, at = self.writer, effects.writes[0]
        if len(effects.writes) > 1 or not isinstance(target := values[at], View):
            raise Unknown(f"{shown(node)}: it is not known which array it writes")
        before = node.args[at]
        if (attributes := node.attributes).pop("out", None) is before and "where" not in attributes:
            computed = writer.apply(node.primitive, [*node.operands, *attributes.values()], tuple(attributes))
            if (
                Trait.ELEMENTWISE not in node.primitive.traits
                and dtype_of(writer.term(computed)) != target.type.element
            ):
                raise Unknown(f"{shown(node)}: it computes in the dtype of its output")
            self.write(target, self._assigned(before, writer.node(...), computed))
        elif node.type is NONE or effects.aliases:
            self.write(target, writer.decomposed(node, target.type))
        else:  # it gives a value too
            result, contents = writer.term(writer.decomposed(node, Items(tuple, (node.type, target.type))))
            self.write(target, contents.node)
            return self.new(result)
        return target if effects.aliases else None


def _is_view(node: Apply, values: Sequence[Any]) -> bool:
    """Whether an op that may give a view certainly does. An array in a subscript makes a copy, even at rank 0."""
    if node.primitive is array_getitem:
        return not objects_in(values[1])
    return Trait.VIEW in node.primitive.traits and not objects_in(tuple(values[1:]))
