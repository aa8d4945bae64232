"""What standalone source needs to know about the running program, beyond its graphs."""

from __future__ import annotations

import types
from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import Factory, define

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.heap.exposure import is_unmodelled_constant
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, NEVER, Array, NamespaceValue, Ref, Value, inside
from anfer.analysis.specializer import finish
from anfer.analysis.world import World
from anfer.backend.locating import locate
from anfer.frontend.live.classes import LiveClass
from anfer.frontend.live.exposing import reads, rebinds
from anfer.frontend.live.hooks import hooks
from anfer.frontend.live.objects import LiveWorld
from anfer.frontend.live.reach import Reach
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Constant, Graph, functions
from anfer.optimizer.dataflow.mod_ref import binds_method


@define(eq=False, repr=False)
class Outside:
    """Classes, and functions that cannot be emitted, are imported, and their code uses the real variables and
    objects. Where those change, the emitted code must use them too.

    `shared` has such slots and objects by id. Each is found by a name in a class, a module, or the globals of a method.
    """

    world: World | None = None
    shared: dict[int, tuple[Any, str]] = Factory(dict)
    unnamed: set[int] = Factory(set)  # such slots and objects that no name leads to
    function_parts: set[int] = Factory(set)  # data that is also part of a function, and would not be of its copy

    @classmethod
    def of(cls, engine: Engine, entry: Graph) -> Outside:
        outside, world = cls(engine.world), engine.world
        if not isinstance(world, LiveWorld):
            return outside
        outside.unnamed.update(world.exposer.unmodelled)
        outside.function_parts.update(world.exposer.function_parts)
        classes = list(_classes_left_to_python(world, entry))
        imported = [*_imported_code(engine, world), *classes]
        if imported or world.exposer.functions:
            reach = Reach(world.is_users, [*imported, *hooks()], limits.LIBRARY_OBJECTS)
            outside._share(engine, world, reach, engine.exposure.has_run or bool(classes))
        return outside

    def _share(self, engine: Engine, world: LiveWorld, reach: Reach, runs: bool) -> None:
        """`runs` if the imported code may run. Writes to elements are not followed, so it then shares its arrays."""
        methods = {id(each.__globals__): each for each in reach.functions if "." in each.__qualname__ and locate(each)}
        changing = {
            key for key, (_, value) in engine.objects.items() if key in reach.objects and _changes(engine, value)
        }
        for home, slot in (*world.exposer.variables(clobbered=False), *world.exposer.variables(clobbered=True)):
            real, is_cell = home.current(slot.name), getattr(home, "outer", None)
            is_used = slot.volatile and (rebinds(reach, home, slot.name) or reads(reach, home, slot.name))
            has_array = runs and id(real) in reach.objects and _holds_array(engine, real)
            keys = [*[id(slot)] * bool(is_used), *[id(real)] * (id(real) in changing or has_array)]
            if not is_cell and (holder := methods.get(id(getattr(home, "contents", None))) or home.real):
                self.shared.update(dict.fromkeys(keys, (holder, slot.name)))
            else:
                self.unnamed.update(keys)
        self.unnamed |= changing

    @property
    def module_name(self) -> str:
        """That of the first function to be analysed. Filters of warnings go by it."""
        analysed = self.world.graphs if isinstance(self.world, LiveWorld) else ()
        return next((str(function.__globals__.get("__name__")) for function in analysed), "anfer_program")

    def general_body(self, function: types.FunctionType) -> Graph | None:
        """The graph for one of the user's functions that is met inside data."""
        if self.world is None:
            return None
        engine = Engine(self.world, building=True)
        value = engine.constant(function)
        if type(value.type) is not Closure:
            return None
        engine.expose(value.type)
        holder = engine.emit(core.return_, [value], NEVER)
        try:
            finish(engine, engine.region)
        except AnferError:
            return None
        body = holder.args[0]
        return body.value if type(body) is Constant and type(body.value) is Graph else None


def attributes_of(graph: Graph) -> dict[str, Any]:
    """Those that the user has given to the function for which the graph stands as a value."""
    own = vars(graph.origin) if type(graph.origin) is types.FunctionType else {}
    return {name: real for name, real in own.items() if not name.startswith("__")}


def _imported_code(engine: Engine, world: LiveWorld) -> list[Any]:
    """The user's code that may run outside the emitted source, and the library objects that may lead to more."""
    runs = [each for each, graph in world.graphs.items() if graph in engine.exposed] + list(world.exposer.functions)
    code = [each for each in runs if "." in each.__qualname__ or not _can_be_written(world, each)]
    classes = [each.real for each in engine.exposure.namespaces if isinstance(each, LiveClass)]
    constants = [real for real, value in engine.objects.values() if is_unmodelled_constant(value)]
    return [
        *classes,
        *world.exposer.globals_found_by_name(engine),
        *(each.__globals__ for each in world.graphs if world.exposer.runs_any_code),  # a new module may import ours
        *filter(locate, [*code, *constants, *world.exposer.classes]),
    ]


def _classes_left_to_python(world: LiveWorld, entry: Graph) -> Iterable[type]:
    """Those whose real methods may run, since an application that is resolved at run time gets them or an instance."""
    if not any(isinstance(home, LiveClass) for home in world.namespaces):
        return ()
    every = (node for function in functions(entry) for node in function.walk())
    nodes = (node for node in every if node.primitive is core.with_ or (node.unresolved and not binds_method(node)))
    operands = dict.fromkeys(arg.type for node in nodes for arg in node.args)
    parts = [part for operand in operands for part in inside(operand)]
    homes = [part.namespace if type(part) is NamespaceValue else getattr(part, "kind", None) for part in parts]
    return filter(locate, dict.fromkeys(home.real for home in homes if isinstance(home, LiveClass)))


def _can_be_written(world: LiveWorld, function: types.FunctionType) -> bool:
    try:
        return bool(world.graph_for(function).open())
    except AnferError:
        return False


def _holds_array(engine: Engine, real: Any) -> bool:
    _, value = engine.objects.get(id(real), (None, ANY))
    held = (
        part
        for holder in engine.reach(value)
        if type(holder) is Ref
        for part in inside(engine.heap.base.get(holder, ANY))
    )
    return type(real) is np.ndarray or any(type(part) is Array and not part.scalar for part in (*inside(value), *held))


def _changes(engine: Engine, value: Value) -> bool:
    if value is ANY:
        return True
    parts = [part for part in engine.reach(value) if type(part) is Ref]
    heap = engine.heap
    return any(part in engine.store.cells or part in heap.written or heap.base.get(part) is ANY for part in parts)
