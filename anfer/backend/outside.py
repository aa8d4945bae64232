"""What standalone source needs to know about the running program, beyond its graphs."""

from __future__ import annotations

import types
from collections.abc import Collection
from typing import Any

from attrs import Factory, define

from anfer.analysis.engine import Engine
from anfer.analysis.functions import Closure
from anfer.analysis.machine import World
from anfer.analysis.specializer import finish
from anfer.analysis.values import NEVER
from anfer.backend.locating import locate
from anfer.frontend.live import LiveWorld
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Constant, Graph


@define(eq=False)
class Outside:
    """Classes are imported, so their methods use the real globals. Where those change, the emitted code must too.

    `shared` maps the id of such a slot or object to a method that has it among its globals, and its name there.
    """

    world: World | None = None
    shared: dict[int, tuple[types.FunctionType, str]] = Factory(dict)

    @classmethod
    def of(cls, engine: Engine) -> Outside:
        outside, world = cls(engine.world), engine.world
        if not isinstance(world, LiveWorld):
            return outside
        for method in {**world.graphs, **world.exposer.functions}:
            if "." in method.__qualname__ and locate(method):
                module = world.module_for(method.__globals__)
                for name in _globals_reached(method):
                    slot, real = module.slots.get(name), method.__globals__[name]
                    if slot and slot.volatile:
                        outside.shared[id(slot)] = method, name
                    elif id(real) in engine.objects:
                        value = engine.objects[id(real)][1]
                        if value.refs and any(part in engine.store.cells for part in engine.reach(value)):
                            outside.shared[id(real)] = method, name
        return outside

    @property
    def module_name(self) -> str:
        """That of the first function to be analysed. Filters of warnings go by it."""
        functions = self.world.graphs if isinstance(self.world, LiveWorld) else ()
        return next((str(function.__globals__.get("__name__")) for function in functions), "anfer_program")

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


def _globals_reached(function: types.FunctionType) -> Collection[str]:
    """The globals that it may name, itself or through the functions of its module."""
    contents, codes = function.__globals__, [function.__code__]
    found: dict[str, Any] = {}
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
        for name in code.co_names:
            if name in contents and name not in found:
                found[name] = real = contents[name]
                if isinstance(real, types.FunctionType) and real.__globals__ is contents:
                    codes.append(real.__code__)
    return found
