"""Recording the type of everything, as an engine finds it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from attrs import Factory, define, frozen

from anfer.analysis.engine import Engine
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import Address, Cells
from anfer.analysis.lattice.identities import anonymous
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import ANY, NEVER, UNBOUND, Value, members
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.source import Span
from anfer.ops.python.builtins.strings import format_value
from anfer.ops.python.protocols.unpacking import unpack

# These share their place with an expression, but what they give is not its value.
_STATEMENTS = frozenset({"make_cell", "cell_set", "store_global", "setitem", "delitem", "setattr", "delattr"})
_CONVERSIONS = (format_value, unpack)


@define(eq=False, repr=False)
class Context:
    """One function under one typing of its arguments. What is evaluated more than once has the join of its types."""

    graph: Graph  # untyped, like the nodes below
    foreign: bool = False  # it stands for the calls that unknown code may make
    parameters: dict[str, Value] = Factory(dict)
    result: Value = NEVER
    variables: dict[str, Value] = Factory(dict)  # all that each one holds at any time
    calls: dict[Span, list[Context]] = Factory(dict)  # several callees at one place are a union
    values: dict[Node, Value] = Factory(dict)
    operands: dict[Apply, list[Value]] = Factory(dict)  # as each application that was reached saw them

    @property
    def function(self) -> str:
        return self.graph.name

    @property
    def span(self) -> Span:
        return self.graph.span

    @cached_property
    def expressions(self) -> dict[Span, Value]:
        return {span: self.values[node] for span, node in expressions_of(self.graph).items() if node in self.values}

    def __repr__(self) -> str:
        return f"{self.function}({', '.join(f'{n}: {v}' for n, v in self.parameters.items())}) -> {self.result}"


def expressions_of(function: Graph) -> dict[Span, Apply]:
    """The application that gives the value of the expression at each place: the last one in its outermost region."""
    found: dict[Span, Apply] = {}
    for node in function.walk():
        primitive = node.primitive
        if node.regions or primitive in core.EXITS or primitive in _CONVERSIONS or primitive.name in _STATEMENTS:
            continue
        if node.span not in found or found[node.span].graph is node.graph:
            found[node.span] = node
    return found


@frozen
class _Export:
    contents: Value
    read: set[Address]
    changed: Cells  # those of them that the store held, and not the heap's base
    path_facts: PathFacts | None


class Recorder:
    """Hands the engine its applications one by one, and looks at the state before and after each."""

    def attach(self, engine: Engine) -> None:
        """Begin again, as the analysis does when an assumption proves wrong."""
        self.engine = engine
        self.found: dict[Graph, Context] = {}
        self.roots: list[Context] = []
        self._exports: dict[Value, _Export] = {}

    def context(self, typed: Graph) -> Context:
        if typed not in self.found:
            self.found[typed] = Context(typed.origin, self.engine.frame.foreign)
        return self.found[typed]

    def follow(self, region: Graph) -> Iterator[Apply]:
        frame = self.engine.frame
        if frame.probing or frame.caller is None:
            yield from region.body
            return
        context, env = self.context(frame.typed), frame.env
        names: dict[Node, list[str]] = {}
        for name, node in region.bindings:
            names.setdefault(node, []).append(name)
        self.enter(context, region)
        self._bind(context, names, [node for node in names if type(node) is Constant])
        filling: list[Apply] = []
        for node in region.body:
            while filling and not _encloses(filling[-1].span, node.span):
                self._made(context, names, [filling.pop()])
            self.start(context, node, [self.seen(env.get(arg, arg)) for arg in node.args])
            if node is region.exit:
                self._made(context, names, filling)
                self._bind(context, names, [bound for bound in names if bound in env])
            yield node
            self.finish(context, node)
            if node.primitive in (core.make_list, core.make_dict) and not node.args:
                filling.append(node)  # a comprehension begins so, and has its value once control leaves its span
            else:
                self._made(context, names, node.results if node.regions else [node])

    def enter(self, context: Context, region: Graph) -> None:
        for index, parameter in enumerate(region.parameters):
            value = self.seen(self.engine.frame.env[parameter])
            _widen(context.values, parameter, value)
            if region is context.graph:
                name = parameter.name or f"_{index}"
                context.parameters[name] = value
                _widen(context.variables, name, value)

    def start(self, context: Context, node: Apply, operands: list[Value]) -> None:
        earlier = context.operands.get(node)
        context.operands[node] = operands if earlier is None else list(map(join, earlier, operands))

    def finish(self, context: Context, node: Apply) -> None:
        """Control has got past the application."""

    def made(self, context: Context, node: Node, value: Value) -> None:
        _widen(context.values, node, value)

    def _made(self, context: Context, names: dict[Node, list[str]], nodes: Sequence[Node]) -> None:
        env = self.engine.frame.env
        for node in nodes:
            if node in env:
                self.made(context, node, self.seen(env[node]))
                self._bind(context, names, [node])

    def _bind(self, context: Context, names: dict[Node, list[str]], nodes: Sequence[Node]) -> None:
        for node in nodes:
            for name in filter(str.isidentifier, names.get(node, ())):
                _widen(context.variables, name, self.seen(self.engine.frame.env.get(node, node)))

    def call(self, callee: Graph, span: Span, result: Value) -> None:
        context, frame = self.context(callee), self.engine.frame
        context.result = join(context.result, self.export(result))
        if not frame.probing:
            callees = self.context(frame.typed).calls.setdefault(span, []) if frame.caller else self.roots
            reached = chain(*context.calls.values()) if self.is_adapter(callee) else [context]
            callees += [each for each in reached if each not in callees]

    def is_adapter(self, typed: Graph) -> bool:
        """Whether the engine made this function up to carry out a call, as it does for a gradient."""
        graph = typed.origin
        return graph.exit.span == graph.span and graph in self.engine.restart_state.made.values()

    def seen(self, typed: Node) -> Value:
        value = self.export(typed.type or ANY)
        options = members(value)
        return join_all(option for option in options if option is not UNBOUND) if UNBOUND in options else value

    def export(self, value: Value) -> Value:
        """A value by its contents. Looking must not count as a read, nor walk a large unchanged object again."""
        engine = self.engine
        if not value.refs:
            return anonymous(engine.export(value))
        store, known = engine.store, self._exports.get(value)
        if (
            known is None
            or known.path_facts is not store.path_facts
            or known.changed != _part_of(store.cells, known.read)
        ):
            read: set[Address] = set()
            touched, engine.frame.touched = engine.frame.touched, read
            contents = anonymous(engine.export(value))
            engine.frame.touched = touched
            known = self._exports[value] = _Export(contents, read, _part_of(store.cells, read), store.path_facts)
        return known.contents

    def contexts(self) -> list[Context]:
        """Those that the entry reaches, each after a caller."""
        found = list(self.roots)
        seen = set(found)
        for context in found:
            fresh = dict.fromkeys(callee for each in context.calls.values() for callee in each if callee not in seen)
            seen.update(fresh)
            found += fresh
        return found


def _part_of(cells: Cells, addresses: set[Address]) -> Cells:
    fewer, more = (cells, addresses) if len(cells) < len(addresses) else (addresses, cells)
    return {address: cells[address] for address in fewer if address in more}


def _widen(table: dict[Any, Value], key: object, value: Value) -> None:
    table[key] = join(table.get(key, NEVER), value)


def _encloses(outer: Span, inner: Span) -> bool:
    return outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]
