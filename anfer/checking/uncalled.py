"""Functions that the top level does not call. They may run at any time, with whatever their annotations allow."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from attrs import define

from anfer import limits
from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Frame, Step
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.store import Store
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.reading import size_names
from anfer.analysis.lattice.values import ANY, NONE, STR, UNBOUND, Array, Many, Table, Value, inside, tuple_of
from anfer.analysis.signatures import Matcher
from anfer.frontend.annotations import Annotations
from anfer.frontend.lowering.functions import default_expressions
from anfer.frontend.lowering.scopes import FunctionNode
from anfer.frontend.static.reporting_policy import CautiousEngine, has_shape
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Constant, Graph, Node
from anfer.ops.python.objects.classes import Class


@define(eq=False)
class ForeignEngine(CautiousEngine):
    """Every frame is foreign, so no global that can change is known, and unknown code has nothing more to change."""

    def settle_escapes(self) -> Step[None]:
        self.escaping = []
        yield from ()

    def first_value(self, slot: Slot) -> Constant | None:
        first = super().first_value(slot)
        if first is not None and first.type is NONE:  # it waits for someone to set it
            first = self.bound[slot] = Constant(None, ANY, slot.name)
        return first

    def read_slot(self, slot: Slot) -> Value:
        """Every class is finished by now, so a member that it lacks is not one that is yet to come."""
        if isinstance(slot.namespace, Class) and not slot.volatile and self.first_value(slot) is None:
            self.events += 1
            return UNBOUND
        return super().read_slot(slot)

    def follows(self, graph: Graph, operands: Sequence[Node]) -> bool:
        return self.steps <= limits.EXACT_STEPS and super().follows(graph, operands)

    def examine(self, graph: Graph, parameters: Sequence[Value]) -> Frame:
        """Run a function's body, as if called from nowhere."""
        self.region, self.store = Graph(graph.name, span=graph.span, origin=graph), Store()
        self.frame = frame = Frame(self.region, self.heap.clock, Frame(Graph()), foreign=True)
        self.steps, self.undecided_depth, self.trips = limits.EXACT_STEPS - limits.FUNCTION_STEPS, 0, 1
        for parameter, value in zip(graph.parameters, parameters):
            frame.env[parameter] = self.region.add_parameter(parameter.name, self.materialise(value), parameter.span)
        drive(self.run(graph))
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
    has_dtype = any(type(part) is Array and part.dtype is not None for part in inside(declared))
    return has_dtype or has_shape(declared) or (type(result) is Array and bool(result.shape))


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
