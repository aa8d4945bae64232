"""The modules and closure cells of a running program, as namespaces."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib.util
import sys
import types
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, cast

from attrs import Factory, define

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.values import (
    ANY,
    SCALAR_KINDS,
)
from anfer.analysis.services.assumptions import observe
from anfer.analysis.services.unknown_code import run_hooks
from anfer.frontend.live.callees import callees_in
from anfer.frontend.lowering.context import literal, token
from anfer.frontend.modules import Module
from anfer.ir.graph import Constant, Graph, Node
from anfer.ops.originals import np
from anfer.ops.python.library import MISSING
from anfer.ops.python.protocols.syntax import import_


@define(eq=False, repr=False)
class LiveModule(Module):
    """A module's globals, or the cells of a live closure, which stand in front of `outer`."""

    contents: Mapping[str, Any] = Factory(dict)
    outer: LiveModule | None = None
    world: Any = None
    relied: dict[str, Any] = Factory(dict)  # what each name held when it was read; a program is stale if that changes

    def variable(self, name: str) -> Slot:
        if name in self.contents:
            return self.slot(name)
        if self.outer:
            return self.outer.variable(name)
        return self.world.libraries.of(builtins).assigned(name) or self.slot(name)

    def annotation_globals(self) -> dict[str, Any] | None:
        return cast(dict[str, Any], (self.outer or self).contents)

    def current(self, name: str) -> Any:
        real = self.contents.get(name, MISSING)
        if self.outer is None:
            return getattr(builtins, name, MISSING) if real is MISSING else real
        try:
            return real.cell_contents
        except ValueError:
            return MISSING

    def reader(self, name: str) -> Callable[[], Any]:
        """What a guard calls for `current(name)`. For a global that exists, it runs no Python code."""
        if self.outer is None and name in self.contents and not hasattr(builtins, name):
            return functools.partial(self.contents.get, name, MISSING)
        return functools.partial(self.current, name)

    def fixed(self, name: str) -> Any:
        if self.outer and name not in self.contents:
            return self.outer.fixed(name)
        real = self.current(name)
        if self.variable(name).volatile:
            return MISSING
        builtin = name not in self.contents and callable(real) and not self.world.is_users_code(real)
        if builtin or (type(real) is types.ModuleType and real.__name__.partition(".")[0] in ("numpy", "math")):
            self.relied[name] = real
            return real
        return MISSING

    def member(self, library: types.ModuleType, name: str) -> Any:
        return MISSING if self.world.patched(library, name) else super().member(library, name)

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        real = self.relied[name] = self.current(name)
        return None if real is MISSING else Constant(real, context.constant(real).type, name)

    def callees(self, name: str, attributes: Set[str]) -> Iterable[Graph]:
        return callees_in(self.world, self.current(name), attributes)

    def may_hold_data(self, name: str) -> bool:
        real = self.current(name)
        if isinstance(real, types.ModuleType):
            return bool(self.world.is_users(real.__name__, getattr(real, "__file__", None)))
        return type(real) not in (*SCALAR_KINDS, types.FunctionType, types.BuiltinFunctionType, np.ufunc)

    def names(self) -> Iterable[str]:
        return [name for name in self.contents if not name.startswith("__") or name == "__getattr__"]

    def import_module(self, context: RuleContext, name: str, level: int) -> Node:
        package = (self.outer or self).contents.get("__package__")
        name = importlib.util.resolve_name("." * level + name, package) if level else name
        if name.partition(".")[0] in ("numpy", "math"):
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        if sys.modules.get(name) is None:  # importing it would run its code
            if self.world.libraries.expect_import(name):
                self.world.exposer.runs_any_code = True
                run_hooks(context)
            return context.residualize(import_, [token(self), literal(name), literal(0)], ANY)
        return context.constant(observe(context, f"the module {name}", sys.modules.get, name))


@define(eq=False, repr=False)
class ClosureCells(LiveModule):
    def variable(self, name: str) -> Slot:
        return (
            self.world.cell_slot(self.contents[name], self, name) if name in self.contents else super().variable(name)
        )
