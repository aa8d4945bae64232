"""NumPy's arrays as values: a view is taken again from its memory's latest contents, and a write replaces those."""

from collections.abc import Sequence
from typing import Any

from attrs import define

from anfer.analysis.effects import effects_of
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.values import NONE, Array, Items
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.memory import Bundle, Memory, Object, Step, View, objects_in
from anfer.backend.legalize.writer import Decomposer, shown
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import BY_KEY, Effects
from anfer.ir.traits import Trait
from anfer.ops import array
from anfer.ops.array.tracing import dtype_of, shape_of
from anfer.ops.decompositions.common import as_numpy, flat
from anfer.ops.decompositions.indexing import serial_numbers
from anfer.ops.numpy.basic.indexing import array_getitem, array_setitem
from anfer.ops.originals import np

_CONVERSIONS = {declared(np.asarray), declared(np.asanyarray)}  # which give the array itself if its dtype stays
_RESHAPES = {declared(np.reshape), declared(np.ravel), BY_KEY["ndarray.reshape"]}
_ROW_MAJOR = {BY_KEY["ndarray.copy"], *[BY_KEY[f"numpy.{name}"] for name in ("zeros", "ones", "empty", "full", "eye")]}


@define
class Arrays:
    writer: Decomposer
    memory: Memory

    def new(self, contents: Any, partners: Sequence[Object] | set[Object] = (), contiguous: bool = False) -> Any:
        """The value for what an operation gave: each array in it has a memory of its own."""
        if isinstance(contents, tuple | list):
            items = tuple(self.new(item, partners) for item in contents)
            return items if isinstance(contents, tuple) else self.memory.allocate(Bundle(list, items))
        if isinstance(contents, Term) and type(value := contents.node.type) is Array and value.scalar is False:
            return View(self.memory.allocate(contents, partners), value, contiguous=contiguous)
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
        if step.op in _RESHAPES:
            undone = writer.trace(lambda whole, part: array.reshape(part, shape_of(whole)), [whole, part], ())
            return writer.stand_in(undone, whole.type)

        def scattered(whole: Any, part: Any) -> Any:
            """The same view of the elements' serial numbers tells where each came from."""
            positions = writer.term(self._along(as_numpy(serial_numbers(whole)).node, [step])[-1])
            return array.reshape(array.scatter(flat(whole), part, (positions,), (0,)), shape_of(whole))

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
            return self.new(result, contiguous=_is_contiguous(node, values))
        if (
            isinstance(source := values[0], View)
            and node.primitive in _CONVERSIONS
            and node.attributes.keys() <= {"dtype"}
        ):
            return source if source.type.element == dtype_of(result) else self.new(result)
        if isinstance(source, View) and _is_view(node, values):
            return self._views(source, node, result)
        return self.new(result, objects_in(tuple(each for at, each in enumerate(values) if at in effects.aliases)))

    def _views(self, source: View, node: Apply, result: Any, item: int | None = None) -> Any:
        if isinstance(result, tuple | list):
            return self.new(type(result)(self._views(source, node, each, at) for at, each in enumerate(result)))
        if not isinstance(result, Term) or type(value := result.node.type) is not Array or value.scalar is not False:
            return result
        step = Step(node.primitive, node.args[1:], node.keywords, item)
        return View(
            source.memory,
            value,
            (*source.steps, step),
            (source.memory.contents, result),
            source.contiguous and node.primitive in _RESHAPES,
        )

    def _writing(self, node: Apply, values: Sequence[Any], effects: Effects) -> Any:
        writer, at = self.writer, effects.writes[0]
        if len(effects.writes) > 1 or not isinstance(target := values[at], View) or target.type.scalar is not False:
            raise Unknown(f"{shown(node)}: it is not known which array it writes")
        before = node.args[at]
        attributes, is_elementwise = node.attributes, Trait.ELEMENTWISE in node.primitive.traits
        if attributes.pop("out", None) is before:
            mask = attributes.pop("where", None) if is_elementwise else None
            computed = writer.apply(node.primitive, [*node.operands, *attributes.values()], tuple(attributes))
            if not is_elementwise and dtype_of(writer.term(computed)) != target.type.element:
                raise Unknown(f"{shown(node)}: it computes in the dtype of its output")
            after = self._assigned(before, writer.node(...), computed)
            self.write(target, after if mask is None else writer.apply(declared(np.where), [mask, after, before]))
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
    if node.primitive in _RESHAPES:
        return bool(values[0].contiguous) and not {"order", "copy"} & node.attributes.keys()
    return Trait.VIEW in node.primitive.traits and not objects_in(tuple(values[1:]))


def _is_contiguous(node: Apply, values: Sequence[Any]) -> bool:
    """Whether a new array is in row-major order. Most follow the order of their operands, which may be any."""
    if "order" in node.attributes:
        return False
    if node.primitive in _ROW_MAJOR or len(getattr(node.type, "shape", None) or ()) == 1:
        return True
    return Trait.ELEMENTWISE in node.primitive.traits and all(
        each.contiguous if isinstance(each, View) else not isinstance(each, Object | tuple) for each in values
    )
