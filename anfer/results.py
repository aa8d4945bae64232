"""What `infer` gives: the result, and on demand the type of everything else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from attrs import Factory, define

from anfer.analysis.engine import Engine
from anfer.analysis.lattice import join, join_all
from anfer.analysis.values import NEVER, UNBOUND, Value, members
from anfer.ir.errors import Diagnostic, refusal
from anfer.ir.graph import Graph, Node, Parameter
from anfer.ir.source import Span
from anfer.subjects import Run, Subject, analyse


@define(eq=False, repr=False)
class Context:
    """One function under one typing of its arguments."""

    function: str
    span: Span
    parameters: dict[str, Value] = Factory(dict)
    result: Value = NEVER
    variables: dict[str, Value] = Factory(dict)  # all that each one holds at any time
    expressions: dict[Span, Value] = Factory(dict)
    calls: dict[Span, list[Context]] = Factory(dict)  # several callees at one place are a union

    def __repr__(self) -> str:
        return f"{self.function}({', '.join(f'{n}: {v}' for n, v in self.parameters.items())}) -> {self.result}"


class Analysis:
    """`result` is known at once. The other answers come from a second, recorded analysis, made on first use."""

    def __init__(self, subject: Subject, args: Sequence[Any], kwargs: Mapping[str, Any], run: Run) -> None:
        self.result: Value = run.result
        self.diagnostics: list[Diagnostic] = run.diagnostics
        self.losses: dict[Span, str] = run.engine.losses  # where precision was lost, and why
        self._request = subject, args, kwargs

    @cached_property
    def contexts(self) -> list[Context]:
        """Every context, the entry's first."""
        recorder = Recorder()
        analyse(*self._request, recorder=recorder)
        return recorder.contexts()

    def contexts_of(self, function: Any) -> list[Context]:
        name = getattr(function, "__name__", function)
        return [context for context in self.contexts if context.function == name]

    def variable(self, name: str, function: Any = None) -> Value:
        """The type of a variable of the entry, or of another function, joined over its contexts."""
        contexts = self.contexts[:1] if function is None else self.contexts_of(function)
        if not any(name in context.variables for context in contexts):
            raise refusal("usage", f"the analysis has no variable {name!r} in that function")
        return join_all(context.variables.get(name, NEVER) for context in contexts)

    @property
    def call_graph(self) -> dict[str, set[str]]:
        """The names of the functions that each function calls. `Context.calls` has the same by context and place."""
        graph: dict[str, set[str]] = {}
        for context in self.contexts:
            callees = (callee.function for each in context.calls.values() for callee in each)
            graph.setdefault(context.function, set()).update(callees)
        return graph

    def __repr__(self) -> str:
        return f"<Analysis of {self._request[0].name}: {self.result}>"


class Recorder:
    """Takes down what an engine finds. A place that is evaluated more than once gets the join of its types."""

    def __init__(self) -> None:
        self.found: dict[Graph, Context] = {}
        self.roots: list[Context] = []

    def attach(self, engine: Engine) -> None:
        self.engine, self.found, self.roots = engine, {}, []

    def context(self, typed: Graph) -> Context:
        if typed not in self.found:
            self.found[typed] = Context(typed.name, typed.span)
        return self.found[typed]

    def value(self, source: Node, typed: Node) -> None:
        """An untyped node of the running function came to this typed one."""
        context, value = self.context(self.engine.frame.typed), self._seen(typed)
        if not isinstance(source, Parameter):
            context.expressions[source.span] = join(context.expressions.get(source.span, NEVER), value)
        elif source.graph.owner is None:
            name = source.name or f"_{source.graph.parameters.index(source)}"
            context.parameters[name] = context.variables[name] = value

    def variable(self, name: str, typed: Node) -> None:
        variables = self.context(self.engine.frame.typed).variables
        if name.isidentifier():
            variables[name] = join(variables.get(name, NEVER), self._seen(typed))

    def _seen(self, typed: Node) -> Value:
        return join_all(member for member in members(self.engine.export(typed.type)) if member is not UNBOUND)

    def call(self, callee: Graph, span: Span, result: Value) -> None:
        context = self.context(callee)
        context.result = join(context.result, self.engine.export(result))
        frame = self.engine.frame
        callees = self.context(frame.typed).calls.setdefault(span, []) if frame.caller else self.roots
        if context not in callees:
            callees.append(context)

    def contexts(self) -> list[Context]:
        found = list(self.roots)
        seen = set(found)
        for context in found:
            fresh = dict.fromkeys(callee for each in context.calls.values() for callee in each if callee not in seen)
            seen.update(fresh)
            found += fresh
        return found
