"""Functions that the top level does not call. They may run at any time, with whatever their annotations allow."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import cast

from anfer import limits
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Frame
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.store import Store
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.reading import size_names
from anfer.analysis.lattice.values import ANY, NONE, STR, UNBOUND, Many, Shaped, Table, Value, inside, tuple_of
from anfer.analysis.machine import machine_of
from anfer.analysis.services.errors import keep_believed
from anfer.analysis.services.variables import first_value
from anfer.analysis.signatures import Matcher
from anfer.frontend.annotations import Annotations
from anfer.frontend.lowering.functions import default_expressions
from anfer.frontend.lowering.scopes import FunctionNode
from anfer.frontend.static.policies import CallsFromFile, UnknownCodeInFile, has_shape
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Constant, Graph
from anfer.ops.python.objects.classes import Class


class UnknownCodeInFunctions(UnknownCodeInFile):
    """Such a function may run at any time, so mutable globals are unknown already, and no escape is analysed."""

    def settle_escapes(self, context: RuleContext, analyse: Step[None]) -> Step[None]:
        machine_of(context).escaping = []
        yield from ()

    def first_value(self, slot: Slot, first: Constant) -> Constant:
        return Constant(None, ANY, slot.name) if first.type is NONE else first  # it waits for someone to set it

    def read_slot(self, context: RuleContext, slot: Slot, read: Callable[[], Value]) -> Value:
        """Every class is finished by now, so a member that it lacks is not one that is yet to come."""
        is_steady_member = isinstance(slot.namespace, Class) and not slot.volatile
        return UNBOUND if is_steady_member and first_value(machine_of(context), slot) is None else read()


def examine(engine: Engine, graph: Graph, parameters: Sequence[Value]) -> Frame:
    """Run a function's body, as if called from nowhere."""
    engine.region, engine.store = Graph(graph.name, span=graph.span, origin=graph), Store()
    engine.frame = frame = Frame(engine.region, engine.heap.clock, Frame(Graph()), foreign=True)
    engine.steps, engine.undecided_depth, engine.repeats = limits.EXACT_STEPS - limits.FUNCTION_STEPS, 0, 1
    cast(CallsFromFile, engine.call_policy).effort.begin(graph, engine.steps)
    for parameter, value in zip(graph.parameters, parameters):
        frame.env[parameter] = engine.region.add_parameter(parameter.name, engine.materialise(value), parameter.span)
    drive(engine.run(graph))
    keep_believed(engine)
    return frame


def parameter_types(graph: Graph, node: FunctionNode, annotations: Annotations) -> list[Value]:
    """For the captured values and then the parameters."""
    args, defaults = node.args, default_expressions(node.args)

    def declared(arg: ast.arg) -> Value:
        value, default = annotations.value(arg.annotation), defaults.get(arg.arg)
        return join(value, NONE) if isinstance(default, ast.Constant) and default.value is None else value

    rest = [Many(tuple, ANY)] if args.vararg else []
    extra = [Table(STR, ANY)] if args.kwarg else []
    positional, named = map(declared, (*args.posonlyargs, *args.args)), map(declared, args.kwonlyargs)
    return [*[ANY] * graph.captures, *positional, *rest, *named, *extra]


def _concerns_arrays(declared: Value, result: Value) -> bool:
    """Other misfits are a type checker's business, and common in code that runs."""
    has_dtype = any(isinstance(part, Shaped) and part.dtype is not None for part in inside(declared))
    return has_dtype or has_shape(declared) or (isinstance(result, Shaped) and bool(result.shape))


def wrong_results(engine: Engine, frame: Frame, parameters: Sequence[Value], declared: Value) -> Iterator[Diagnostic]:
    """Where a shape is declared, each result must fit. Otherwise one that fits is enough."""
    generic = frozenset(size_names(declared) - size_names(tuple_of(*parameters)))
    misfits: dict[Value, Value] = {}
    for state in frame.returns:
        path_facts, result = state.store.path_facts, engine.export(state.values[0], state.store)
        if Matcher(generic).may_fit(path_facts.view(declared) if path_facts else declared, result):
            if not has_shape(declared):
                return
        elif result is not NONE:  # a stub, or the end of a chain of tests that covers every case
            misfits[state.values[0]] = result
    for node in frame.typed.walk():
        if node.primitive is core.return_ and (misfit := misfits.get(node.args[0].type)):
            message = f"{frame.typed.name}() returns {describe(misfit)}, but is annotated {describe(declared)}"
            yield Diagnostic("return", message, node.span, "error" if _concerns_arrays(declared, misfit) else "warning")
