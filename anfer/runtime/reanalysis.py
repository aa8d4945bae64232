"""A finished program, as a function that can be analysed again."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import define, evolve

from anfer.analysis.effects import effects_of
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.functions import Closure, Function, MetaGraph, Virtual
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.reading import size_names
from anfer.analysis.lattice.values import ANY, Const, Items, Opaque, Record, Value, inside, is_constant
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.signatures import Matcher
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, functions, link_users
from anfer.ir.primitive import BY_KEY, OPAQUE, Gradient, Primitive


def as_program(thing: Any) -> Any:
    """The `Program` for text IR or a typed graph. Anything else is given back."""
    is_text = isinstance(thing, str) and "anfer_ir(" in thing
    if not (is_text or (isinstance(thing, Graph) and thing.lower is None and thing.body and thing.exit.type)):
        return thing
    from anfer.runtime.compiling import parse_ir, program_of

    return parse_ir(thing) if is_text else program_of(thing)


def for_reanalysis(thing: Any) -> tuple[Any, Sequence[Value]]:
    """The function to analyse for a program in any form, and its argument types. Anything else is given back."""
    program = as_program(thing)
    if type(program).__module__ != "anfer.runtime.program":  # which is slow to import, and `infer` needs none
        return thing, ()
    declared = [parameter.type or ANY for parameter in program.graph.parameters]
    return MetaGraph(program.graph.name, UntypedBuilder(program, declared)), declared


@define(eq=False, repr=False)
class UntypedBuilder:
    """Builds the program's graph as it is at the time of an analysis."""

    program: Any
    declared: Sequence[Value]
    last: tuple[object, Graph] | None = None  # a version with its graph, whose slots must stay the same ones

    def __call__(self, given: Sequence[Value]) -> Graph:
        match_arguments(self.program.graph.name, self.declared, given, TypeError, _leaves_open)
        if self.last is None or self.last[0] is not self.version():
            graph = untyped_copy(self.program)  # which first makes a stale program again
            self.last = self.version(), graph
        return self.last[1]

    def version(self) -> object:
        """Another object once the program is stale, or has been rewritten."""
        return self.program.assumptions.holds({}) and self.program.__anfer_model__


def untyped_copy(program: Any) -> Graph:
    (twin := program.copy()).expand()
    entry: Graph = twin.graph
    changes = any(_may_change_objects(node) for function in functions(entry) for node in function.walk())
    for function in functions(entry):
        _forget_types(function, changes)
    entry.signature = None
    return entry


def as_function(thing: Any) -> Any:
    """What analysed code can call for a function, a graph or a program."""
    function, _ = for_reanalysis(thing)
    if not (callable(function) or isinstance(function, Graph | Function)):
        raise refusal("usage", f"a function is needed, not {type(function).__name__}")
    return function


def match_arguments(
    name: str,
    declared: Sequence[Value],
    given: Sequence[Value],
    error: type[Exception],
    refuses: Callable[[Value, Value], bool] = lambda wanted, found: False,
) -> Matcher:
    """A program's branches and sizes were decided for these types, so it means nothing for others."""
    if len(given) != len(declared):
        raise Fault(error, "arity", f"{name}() takes {len(declared)} arguments, not {len(given)}")
    matcher = Matcher(frozenset().union(*map(size_names, declared)))
    for position, (wanted, found) in enumerate(zip(declared, given), 1):
        if not matcher.may_fit(wanted, found) or refuses(wanted, found):
            wanted = matcher.instantiate(wanted, keep_names=True)
            problem = f"{name}() was made for {describe(wanted)} as argument {position}, not {describe(found)}"
            raise Fault(error, "signature", problem)
    return matcher


def _leaves_open(wanted: Value, found: Value) -> bool:
    """Whether `found` may differ from a constant in `wanted`, which the program has folded in."""
    if type(wanted) is Items or type(wanted) is Record:
        return any(map(_leaves_open, wanted.parts, found.parts))
    return is_constant(wanted) and found is not wanted


def _may_change_objects(node: Apply) -> bool:
    if node.regions or node.primitive in core.EXITS or (node.primitive is core.call and not node.unresolved):
        return False
    types = [arg.type or ANY for arg in node.args]
    written = [value for at, value in enumerate(types) if node.type is None or at in effects_of(node).writes]
    return any(value.holds_contents or value is ANY for value in written)


def _forget_types(function: Graph, changes: bool) -> None:
    """What the program `changes` outlives a call, so nothing is known of it when the next begins."""
    same: dict[Node, Node] = {}
    types = {arg: arg.type or ANY for node in function.walk() for arg in node.args}

    def operand(node: Node) -> Node:
        if type(node) is not Constant:
            return same.get(node, node)
        if type(node.value) is Graph:
            return Constant(node.value, Closure(node.value), node.name)
        if type(node.value) is Slot:
            return Constant(slot := evolve(node.value, volatile=True, clobbered=True), Const(slot))
        if node.type is not None and any(_is_of_its_analysis(part) for part in inside(node.type)):
            return Constant(
                node.value, ANY if function.signature or (changes and node.type.holds_contents) else UNTYPED, node.name
            )
        return node

    def forget(region: Graph) -> None:
        for parameter in region.parameters:
            parameter.type = UNTYPED
        for node in region.body:
            has_rule = node.primitive.stateful_eval or node.primitive.abstract_eval
            if BY_KEY.get(node.primitive.key) is not node.primitive and not has_rule:
                node.primitive = _held_to_its_types(node, types)
            node.primitive, args, node.keywords = node.as_written()
            node.args, node.type, node.unresolved, node.hint = list(map(operand, args)), UNTYPED, False, None
            if node.primitive is core.assume:
                same[node] = node.args[0]
            for result in node.results:
                result.type = UNTYPED
            for inner in node.regions:
                forget(inner)
        region.body = [node for node in region.body if node not in same]

    forget(function)
    function.origin = None if isinstance(function.origin, Graph) else function.origin
    link_users(function)


def _held_to_its_types(node: Apply, types: Mapping[Node, Value]) -> Primitive:
    """Of a user's primitive that is not loaded, text IR tells only the types of each application."""
    from anfer.ops.contracts import Contract
    from anfer.ops.own import OwnPrimitive

    foreign, operands, result = node.primitive, tuple(types[arg] for arg in node.args), node.type or ANY
    signature = Virtual(operands, result, frozenset().union(*map(size_names, (*operands, result))))
    kind, count = inspect.Parameter, len(node.operands)
    listed = [kind(f"_{position}", kind.POSITIONAL_ONLY) for position in range(count)]
    try:
        parameters = inspect.Signature([*listed, *(kind(name, kind.KEYWORD_ONLY) for name in node.keywords)])
    except ValueError:  # `**` passes any string as a keyword
        parameters = None
    contract = Contract(foreign.name, (signature,), effects=OPAQUE, parameters=parameters)
    held = OwnPrimitive(contract, foreign.key, Gradient())
    held.run, held.spelling = foreign.run, foreign.spelling
    return held


def _is_of_its_analysis(value: Value) -> bool:
    """Objects, and the user's functions and classes, get new abstract values in each analysis."""
    if type(value) is Opaque and isinstance(value.kind, str):  # text IR keeps only a label of these
        return True
    return value.mutable or value.holds_references or (isinstance(value, Function) and not hasattr(value, "primitive"))
