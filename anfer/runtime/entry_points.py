"""What gets analysed: a function with its arguments, however the user names it."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import define, frozen

from anfer.analysis.context import Step
from anfer.analysis.driver import drive, until_settled
from anfer.analysis.engine import Engine
from anfer.analysis.entry import domain_policy
from anfer.analysis.frames import PathEnds, RestartState
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.identities import anonymous
from anfer.analysis.lattice.values import NEVER, Const, Value
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.services.errors import diagnostics_of, keep_believed
from anfer.analysis.world import World
from anfer.frontend.integers import confirm_small_integers, demand_loop_bodies
from anfer.frontend.live.objects import LiveWorld
from anfer.ir import core
from anfer.ir.errors import AnferError, Diagnostic
from anfer.ir.graph import Constant, Node
from anfer.ir.source import NOWHERE
from anfer.jobs import working
from anfer.libraries import FOLLOWED_LIVE
from anfer.runtime.reanalysis import as_function, for_reanalysis


@define(eq=False, repr=False)
class EntryPoint:
    """A function to analyse. `callee` gives its node in a new engine, running whatever must come before."""

    name: str
    world: World
    callee: Callable[[Engine], Constant]
    examples: LiveWorld
    arguments: Sequence[Value] = ()  # its own types, for a call that gives none


def entry_point_of(function: Any, world_class: type[LiveWorld] = LiveWorld) -> EntryPoint:
    if isinstance(function, EntryPoint):
        return function
    function, arguments = for_reanalysis(function)
    function = as_function(function)
    module = getattr(function, "__module__", None) or ""
    world = world_class(
        {module.partition(".")[0]} - {"numpy", "anfer", "builtins", "functools", "math", *FOLLOWED_LIVE}
    )

    def callee(engine: Engine) -> Constant:
        node = engine.constant(function)
        if type(node.type) is Const and isinstance(function, types.FunctionType) and world.is_users(module):
            world.graph_for(function)  # says why it has no graph
        return node

    name = getattr(function, "__name__", None) or getattr(function, "name", "main")
    return EntryPoint(str(name), world, callee, world, arguments)


def entry_point_for_types(function: Any, plugins: Any = ()) -> EntryPoint:
    """No program will be written from it, so descriptions may stand for libraries."""
    entry_point, packages = entry_point_of(function), FOLLOWED_LIVE & sys.modules.keys()
    if entry_point is not function and (plugins or packages):
        from anfer.frontend.described.live import LiveDescriptions
        from anfer.plugins import described_live

        world = entry_point.examples
        world.described = described_live(plugins)
        world.followed = LiveDescriptions(world.described, packages) if packages else None
    return entry_point


@frozen
class Run:
    """A finished analysis. `engine.frame.typed` is a graph that takes the arguments and makes the call."""

    engine: Engine
    parameters: tuple[Value, ...]
    keywords: tuple[str, ...]
    result: Value
    diagnostics: list[Diagnostic]

    @property
    def may_return(self) -> bool:
        return self.result is not NEVER and not self.engine.store.doomed


def analyse(
    entry_point: EntryPoint,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    tolerates: Callable[[Run], bool] = lambda run: False,
    **options: Any,
) -> Run:
    """Analyse one call. `options` are the engine's. Raises `AnferError` for errors that it does not tolerate."""
    args = args or entry_point.arguments
    restart_state, domains = RestartState(), options.pop("domains", ())

    def attempt() -> Run:
        policy = domain_policy(domains, [*args, *kwargs.values()])
        only_types = not options.get("building")
        engine = Engine(entry_point.world, restart_state, domain_policy=policy, identifies_sizes=only_types, **options)
        if engine.recorder:
            options["recorder"].attach(engine)
        entry_point.examples.exposer.prepare(engine)
        callee, outer = entry_point.callee(engine), engine.region
        if type(callee.type) is Closure:
            engine.span = callee.type.graph.open().span  # where what is unknown about an argument is reported
        outer.name = entry_point.name
        for name, example in [*((None, arg) for arg in args), *kwargs.items()]:
            engine.note_contents(
                outer.add_parameter(
                    name, engine.domain_policy.argument(entry_point.examples.describe(engine, example, False))
                )
            )
        given = [parameter.type for parameter in outer.parameters]
        parameters = tuple(map(engine.export, given)) if engine.building else ()
        engine.span = NOWHERE
        node = _call_entry(engine, callee, list(outer.parameters), tuple(kwargs))
        entry_point.examples.exposer.review(engine)
        result = NEVER if node is None else node.type
        result = anonymous(engine.export(result) if result.refs else result)  # `return` has applied the path's facts
        if engine.building:
            # Whoever called gets the result and the arguments, and may call the functions in them.
            engine.expose(
                *given,
                *([node.type] if node else []),
                *[engine.heap.read(engine.store, at) for at in engine.store.cells if at in engine.heap.base],
            )
            engine.emit(core.return_ if node else core.unreachable, [node] if node else [], NEVER)
        confirm_small_integers(engine, *args, *kwargs.values())
        demand_loop_bodies(engine)
        if engine.transforms and engine.building and not engine.dispatching:
            options["dispatching"] = True
            return attempt()
        keep_believed(engine)
        return Run(engine, parameters, tuple(kwargs), result, diagnostics_of(engine))

    with working():
        run = until_settled(attempt)
        errors = [diagnostic for diagnostic in run.diagnostics if diagnostic.severity == "error"]
        for function in entry_point.examples.graphs:
            entry_point.examples.finder.confirm(function, thoroughly=run.engine.building or bool(errors))
        if errors and not tolerates(run):
            raise AnferError(errors)
        if run.engine.building:
            from anfer.analysis.specializer import finish

            finish(run.engine, run.engine.region)
            run.engine.domain_policy.conclude()
        return run


def _call_entry(engine: Engine, callee: Node, args: Sequence[Node], keywords: tuple[str, ...] = ()) -> Node | None:
    """Analyse a call from outside the program. Gives its typed node, or None if it cannot return."""

    def step() -> Step[Node | None]:
        try:
            result = yield from engine.call(callee, args, keywords)
        except Fault as fault:
            if graph := getattr(callee.type, "graph", None):
                engine.span = graph.span
            elif not engine.span.line:
                engine.span = fault.fallback
            engine.report(Diagnostic(fault.code, fault.message, engine.span), fault.exception)
            return None
        except PathEnds:
            return None
        if engine.escaping:
            yield engine.settle_escapes()
        return result

    return drive(step())
