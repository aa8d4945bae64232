"""Mod/ref: what one application may modify and refer to.

It adds to the op's declared effects the worst that its operands allow, such as an iterator that is used up or a
callback that runs, since a pass must be right without looking further. Autodiff asks another question, in `roles.py`.
"""

from collections.abc import Callable
from types import GeneratorType
from typing import TypeVar

from attrs import Factory, frozen

from anfer.analysis.effects import effects_of, may_run_code
from anfer.analysis.lattice.caches import new_table, remembered
from anfer.analysis.lattice.functions import Function, Partial
from anfer.analysis.lattice.values import Const, NamespaceValue, Opaque, Union, Value, inside
from anfer.ir import core
from anfer.ir.graph import Apply
from anfer.ir.primitive import EVERY
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.aliases import positions_in
from anfer.optimizer.dataflow.kinds import holds_memory, is_array, is_data, is_library_object

T = TypeVar("T")
# What can be read or written. Sets of these are bit masks.
ELEMENTS, STRUCTURE, FORM = 1, 2, 4  # an array's numbers; what a container holds; an array's shape and dtype
EVERYTHING = ELEMENTS | STRUCTURE | FORM


@frozen
class ModRef:
    """`written` and `aliases` are operand positions, as in `Effects`."""

    reads: int = 0
    writes: int = 0
    written: tuple[int, ...] = ()
    aliases: tuple[int, ...] = ()
    world: bool = False  # it has an effect outside the program's memory, as printing does
    outer: bool = False  # what it reads, writes or gives may also be an object that is not among its operands
    multiplies: bool = False  # it is a contraction, which may round otherwise if two operands share memory
    tests_identity: bool = False
    only_reads: bool = Factory(lambda self: not (self.writes or self.world), takes_self=True)


NO_MOD_REF = ModRef()
UNKNOWN = ModRef(EVERYTHING, EVERYTHING, EVERY, EVERY, world=True, outer=True, multiplies=True)


def classifier(classify: Callable[[Apply], T]) -> Callable[[Apply], T]:
    """Remember what depends only on an application's op and types, and not on which float a constant is."""
    known: dict[tuple[object, ...], T] = new_table()

    def answer(node: Apply) -> T:
        key: list[object] = [node.primitive, node.keywords, node.unresolved, node.type]
        for arg in node.args:  # quicker than a comprehension
            key.append(arg.type)
        return known.get(tuple(key)) or learn(node, tuple(key))

    def learn(node: Apply, key: tuple[object, ...]) -> T:
        general = tuple([float if type(each) is Const and type(each.value) is float else each for each in key])
        known[key] = known[general] = known.get(general) or classify(node)
        return known[key]

    return answer


@classifier
def mod_ref_of(node: Apply) -> ModRef:
    """For anything but a direct call. For a structured application, what it does outside its regions."""
    if node.regions:
        return _structured(node)
    if node.unresolved and binds_method(node):
        return ModRef(aliases=(0,))
    return NO_MOD_REF if node.primitive in core.EXITS else _plain(node)


def binds_method(node: Apply) -> bool:
    """Whether the application only pairs its operand with a method that the analysis has found."""
    made = node.type
    if type(made) is not Partial or not made.method or node.primitive is not core.attribute:
        return False
    return made.args[0] is node.args[0].type and type(made.args[0]) is not Union


def is_load(node: Apply) -> bool:
    """Whether the application gives an object that its first operand holds, and makes nothing."""
    return not node.unresolved and Trait.LOADS in node.primitive.traits


def _structured(node: Apply) -> ModRef:
    if node.primitive is core.with_:
        return UNKNOWN
    if node.primitive is core.cond:
        return UNKNOWN if may_run_code(node.args[0].type) else ModRef(reads=EVERYTHING)
    if node.primitive is not core.for_each:
        return NO_MOD_REF
    subject = node.args[0].type
    if not is_data(subject) and _iteration_runs_code(subject):
        return UNKNOWN
    return ModRef(EVERYTHING, STRUCTURE, (0,), world=True) if _has_state(subject) else ModRef(reads=EVERYTHING)


def _iteration_runs_code(iterable: Value) -> bool:
    """Walking a list does not look into its items, but an iterator may be a generator or the user's own."""
    if getattr(iterable, "kind", None) in (list, tuple):
        return False
    return may_run_code(iterable) or _holds_code(iterable)


def _plain(node: Apply) -> ModRef:
    effects, primitive = effects_of(node), node.primitive
    types = [arg.type for arg in node.args]
    looks_inside = (effects.reads or bool(effects.writes)) and not primitive.inert
    looks_inside &= Trait.DIALECT not in primitive.traits  # or only at elements
    if effects.opaque or (node.unresolved and not all(map(is_data, types))):
        return UNKNOWN
    if looks_inside and any(map(_holds_code, types)):
        return UNKNOWN
    written = tuple([at for at in positions_in(node, effects.writes) if holds_memory(types[at])])
    reads, writes, world = FORM, 0, effects.world
    for at in written:
        writes |= ELEMENTS if is_array(types[at]) else STRUCTURE if primitive.inert else ELEMENTS | STRUCTURE
    if effects.reads:
        reads |= STRUCTURE if primitive.inert else ELEMENTS if all(map(is_data, types)) else ELEMENTS | STRUCTURE
    if looks_inside and (stateful := [at for at, value in enumerate(types) if _has_state(value)]):
        written, writes, world = (*written, *stateful), writes | STRUCTURE, True
    aliases, multiplies = positions_in(node, effects.aliases), Trait.CONTRACTION in primitive.traits
    return ModRef(reads, writes, written, aliases, world, effects.world, multiplies, primitive.tests_identity(types))


@remembered
def _holds_code(value: Value) -> bool:
    return any(
        isinstance(part, Function | NamespaceValue) or (type(part) is Opaque and part.kind is GeneratorType)
        for part in inside(value)
    )


@remembered
def _has_state(value: Value) -> bool:
    """Whether using the value may use it up, as with an iterator or a random generator."""
    return any(map(is_library_object, inside(value)))
