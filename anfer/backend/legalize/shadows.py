"""The ops of a gradient that find arrays by their identity, which a lowered program's values do not have.

So the shadow map is kept here, by the memories that the evaluator follows. That needs to know which memory an array is
in. It is lost where paths meet, and on a tape whose length is not a constant.
"""

from collections.abc import Hashable, Iterator
from typing import Any

from attrs import Factory, define

from anfer.analysis.lattice.values import Array
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.backend.legalize.boundary import Fields, Keys
from anfer.backend.legalize.containers import Containers
from anfer.backend.legalize.memory import Bundle, Choice, Columns, Object, View, from_parts, objects_in, parts_of
from anfer.backend.legalize.python_ops import rule
from anfer.ir import core
from anfer.ir.graph import Apply, Graph
from anfer.ir.language import OPS
from anfer.ir.regions import without_assumptions
from anfer.ir.traits import Trait
from anfer.ops import array, cotangents
from anfer.ops.array.declaring import F64
from anfer.ops.array.tracing import dtype_of, shape_of
from anfer.ops.decompositions.common import as_numpy, filled
from anfer.ops.originals import np

ADVICE = "a gradient through arrays that are written or kept in containers needs loops of a constant length"
_UNIDENTIFIED = f"this gradient, for it is not known which array the cotangent belongs to; {ADVICE}"


@define(eq=False)
class ShadowMap:
    start: Apply  # stands where the reverse pass begins, for the `zeros` that the shadows begin as
    born: int
    zeros: list[Apply] = Factory(list)
    shadows: dict[Hashable, Object] = Factory(dict)


@define
class Shadows(Containers):
    maps: list[ShadowMap] = Factory(list)

    def place_shadows(self, region: Graph) -> None:
        late = {each.start: each.zeros for each in self.maps}
        for inner in [region, *[each for node in region.walk() for each in node.regions]] if late else ():
            inner.body = [each for node in inner.body for each in late.get(node, [node])]


@rule(OPS.new_shadow_map)
def _new_map(cx: Shadows) -> ShadowMap:
    cx.maps.append(ShadowMap(cx.writer.emit(core.make_tuple, []), cx.memory.allocate(None).born))
    return cx.maps[-1]


@rule(OPS.shadow)
def _shadow(cx: Shadows, shadow_map: ShadowMap, value: Any) -> View:
    if not (isinstance(shadow_map, ShadowMap) and _has_identity(value)):
        raise Unknown(_UNIDENTIFIED)
    key, whole = (value.memory, value.memory.contents) if isinstance(value, View) else (value, value)
    if key not in shadow_map.shadows:
        with cx.writer.into(shadow_map.zeros):
            zeros = cx.writer.trace(_zeros_like, [cx.writer.node(whole)], ())
        shadow_map.shadows[key] = Object(cx.writer.term(zeros), shadow_map.born)
    memory = shadow_map.shadows[key]
    held = cx.memory.read(memory).node.type
    return (
        View(memory, Array(held.dtype, value.type.shape), value.steps)
        if isinstance(value, View)
        else View(memory, held)
    )


def _has_identity(value: Any) -> bool:
    if isinstance(value, View):
        is_plain = not any(Trait.READ_ONLY in step.op.traits for step in value.steps)
        return is_plain and not value.memory.partners and value.type.scalar is False
    if isinstance(value, Term):  # a number, which keeps its term unless it passes through a join or a sequence
        node = without_assumptions(value.node)
        return type(node) is Apply and node.primitive is not array.sequence_item
    return not isinstance(value, Choice)


def _zeros_like(x: Any) -> Any:
    return as_numpy(filled(shape_of(x), 0, dtype_of(x) if dtype_of(x).kind == "f" else F64))


@rule(OPS.overlapping)
def _overlapping(cx: Shadows, own: Any, others: Any, paths: Any, place: Any, *written: Any) -> Object:
    """None of the arguments overlap, which the lowered program checks."""
    cx.apart |= objects_in(written)
    return cx.new_list(())


# Nests: arrays and numbers in containers and instances.


def _branches(cx: Shadows, nest: Any) -> Bundle | None:
    if isinstance(contents := cx.contents(nest), Columns | Choice):
        raise Unknown(_UNIDENTIFIED)
    parts = parts_of(contents)
    return parts if parts and (parts.kind in (tuple, list) or isinstance(parts.kind, Keys | Fields)) else None


def _is_leaf(value: Any) -> bool:
    return isinstance(value, View | Term | int | float | complex | np.generic)


def _leaves_at(cx: Shadows, nest: Any, like: Any) -> Iterator[Any]:
    if _is_leaf(like):
        yield nest
    elif wanted := _branches(cx, like):
        own = _branches(cx, nest)
        if (
            own is None
            or len(own.items) != len(wanted.items)
            or (own.kind != wanted.kind and isinstance(wanted.kind, Keys))
        ):
            raise Unknown("a cotangent whose structure or order differs from that of its value")
        for pair in zip(own.items, wanted.items):
            yield from _leaves_at(cx, *pair)


rule(OPS.leaves)(lambda cx, nest, like: cx.new_list(list(_leaves_at(cx, nest, like))))


@rule(OPS.rebuilt)
def _rebuilt(cx: Shadows, nest: Any, new: Any) -> Any:
    leaves = iter(cx.collected(new))

    def visit(part: Any) -> Any:
        if (parts := _branches(cx, part)) is None:
            return next(leaves) if _is_leaf(part) else part
        copy = from_parts(parts.kind, list(map(visit, parts.items)))
        return cx.memory.allocate(copy) if isinstance(part, Object) else copy

    return visit(nest)


@rule(cotangents.fresh, cotangents.detached)
def _fresh(cx: Shadows, value: Any) -> Any:
    if isinstance(value, Object):
        return cx.mapped(value, lambda item: _fresh(cx, item))
    if isinstance(value, View):
        return cx.new(cx.writer.term(cx.read(value)))
    return cx.writer.term(cx.writer.stand_in(value.node, value.node.type)) if isinstance(value, Term) else value


rule(cotangents.rows)(lambda cx, x, lazy: cx.mapped(x))
