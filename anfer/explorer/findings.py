"""A recorded analysis as the plain data that the page's script reads.

Records refer to one another by their position in a table. A place is `[source, line, column, end line, end column]`,
with lines from 1 and columns from 0 in UTF-16 units, as JavaScript counts them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from anfer.analysis.lattice.functions import Closure, Partial
from anfer.analysis.lattice.values import ANY, Instance, NamespaceValue, Value, members
from anfer.explorer.spots import Spot, bindings_of, definitions_in, spots_of
from anfer.explorer.text import source_name, type_text
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Graph
from anfer.ir.source import NOWHERE, Source, Span
from anfer.runtime.causes import CauseRecorder, Loss, Trail
from anfer.runtime.recording import Context

Key = TypeVar("Key", bound=Hashable)
Record = dict[str, Any]


class Numbering(Generic[Key]):
    """Numbers things as they are first mentioned."""

    def __init__(self) -> None:
        self.numbers: dict[Key, int] = {}
        self.keys: list[Key] = []

    def __call__(self, key: Key) -> int:
        if key not in self.numbers:
            self.numbers[key] = len(self.keys)
            self.keys.append(key)
        return self.numbers[key]

    def rows(self, row: Callable[[Key], Any]) -> list[Any]:
        """Making a row may mention more keys."""
        return [row(key) for key in self.keys]


def findings(recorder: CauseRecorder | None, diagnostics: Sequence[Diagnostic]) -> Record:
    """Without a recorder, the function could not be read, and there are only the diagnostics."""
    return _Findings(recorder or CauseRecorder(), recorder.contexts() if recorder else []).of(diagnostics)


class _Findings:
    def __init__(self, recorder: CauseRecorder, contexts: Sequence[Context]) -> None:
        self.recorder = recorder
        self.sources, self.functions, self.contexts = Numbering[Source](), Numbering[Graph](), Numbering[Context]()
        self.types, self.trails, self.losses = Numbering[Value](), Numbering[Trail](), Numbering[Loss]()
        self.definitions = functools.cache(definitions_in)
        self.spots = functools.cache(lambda graph: spots_of(graph, self.definition(graph)))
        self.bindings = functools.cache(bindings_of)
        for context in contexts:
            self.contexts(context)

    def of(self, diagnostics: Sequence[Diagnostic]) -> Record:
        return {  # each table is written after all those that mention its keys
            "contexts": self.contexts.rows(self.context),
            "functions": self.functions.rows(self.function),
            "problems": [self.problem(diagnostic) for diagnostic in diagnostics],
            "trails": self.trails.rows(self.trail),
            "losses": self.losses.rows(lambda loss: {"place": self.place(loss.span), "reason": loss.reason}),
            "types": self.types.rows(type_text),
            "vague": [number for value, number in self.types.numbers.items() if self.recorder.gaps.shown(value)],
            "sources": self.sources.rows(lambda source: {"name": source_name(source), "text": source.text}),
        }

    def place(self, span: Span) -> list[int]:
        source = span.source
        start, end = _column(source, span.line, span.offset), _column(source, span.end_line, span.end_offset)
        return [self.sources(source), span.line, start, span.end_line, end]

    def definition(self, graph: Graph) -> Any:
        return self.definitions(graph.span.source).get((graph.span.line, graph.span.offset))

    def function(self, graph: Graph) -> Record:
        spots, definition = self.spots(graph), self.definition(graph)
        last = definition.end_lineno if definition else max([graph.span.line, *(s.span.end_line for s in spots)])
        return {
            "name": graph.name,
            "place": self.place(graph.span),
            "last": last,
            "spots": [self.place(spot.span)[1:] for spot in spots],
            "assigned": [index for index, spot in enumerate(spots) if spot.assigned],
            "general": [index for index, spot in enumerate(spots) if spot.node is None],
        }

    def context(self, context: Context) -> Record:
        spots = self.spots(context.graph)
        values = [spot.value_in(context) for spot in spots]
        why = {index: self.why(context, *pair) for index, pair in enumerate(zip(spots, values))}
        return {
            "function": self.functions(context.graph),
            "parameters": [[name, self.types(value)] for name, value in context.parameters.items()],
            "result": self.types(context.result),
            "foreign": context.foreign,
            "types": [None if value is None else self.types(value) for value in values],
            "why": {index: trails for index, trails in why.items() if trails},
            "calls": self.calls(context),
            "skipped": _skipped_lines(context),
        }

    def why(self, context: Context, spot: Spot, value: Value | None) -> list[int]:
        if value is None or not self.recorder.gaps.shown(value):
            return []
        nodes = [spot.node] if spot.node else list(self.bindings(context.graph)[spot.variable])
        return [self.trails(trail) for trail in self.recorder.why(context, nodes, value, spot.span)]

    def calls(self, context: Context) -> list[Record]:
        """`others` are the callees that have no context: library functions in a union, and unknown code."""
        others = {
            node.span: [_callee_name(callee) for callee in members(operands[0]) if not _has_source(callee)]
            for node, operands in context.operands.items()
            if node.primitive is core.call and (len(members(operands[0])) > 1 or context.values.get(node) is ANY)
        }
        return [
            {
                "place": self.place(span),
                "callees": [self.contexts(callee) for callee in context.calls.get(span, ())],
                "others": sorted(others.get(span, ())),
            }
            for span in sorted(context.calls | others, key=lambda span: span[1:])
        ]

    def trail(self, trail: Trail) -> list[Any]:
        """`[loss, place, context, previous]`, with one step for each line."""
        previous = trail.previous
        while previous and previous.previous and _same_line(previous.span, trail.span):
            previous = previous.previous
        context = self.contexts.numbers.get(trail.context)
        return [self.losses(trail.loss), self.place(trail.span), context, previous and self.trails(previous)]

    def problem(self, diagnostic: Diagnostic) -> Record:
        route = self.contexts.keys[:1]
        for call in reversed(diagnostic.chain if route else ()):
            named = [callee for callee in route[-1].calls.get(call.span, ()) if callee.function == call.callee]
            route += sorted(named, key=lambda callee: not _fails_at(callee, diagnostic.span))[:1]
        return {
            "severity": diagnostic.severity,
            "code": diagnostic.code,
            "message": diagnostic.message,
            "notes": diagnostic.notes,
            "place": None if diagnostic.span is NOWHERE else self.place(diagnostic.span),
            "chain": [{"callee": call.callee, "place": self.place(call.span)} for call in diagnostic.chain],
            "contexts": [self.contexts(context) for context in route],
        }


def _column(source: Source, line: int, offset: int) -> int:
    text = source.line(line)
    return offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore").encode("utf-16-le")) // 2


def _same_line(a: Span, b: Span) -> bool:
    return a[:2] == b[:2]


def _has_source(callee: Value) -> bool:
    while isinstance(callee, Partial):
        callee = callee.callee
    return isinstance(callee, Closure | NamespaceValue | Instance)


def _callee_name(callee: Value) -> str:
    return "unknown code" if callee is ANY else type_text(callee).strip("<>").removeprefix("function ")


def _fails_at(context: Context, span: Span) -> bool:
    """Of the several contexts that a loop may call, one that failed has no result, or no value at that place."""
    return not members(context.expressions.get(span, context.result))


def _skipped_lines(context: Context) -> list[int]:
    """The lines that have applications, none of which was reached."""
    written = {node.span.line for node in context.graph.walk() if node.primitive is not core.yield_}
    return sorted(written - {node.span.line for node in context.operands})
