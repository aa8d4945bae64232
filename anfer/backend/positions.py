"""Giving compiled code the file and the lines of the source that it was made from.

Warnings, tracers and tracebacks read them from the code object. That has room for one file only, so `tracebacks` adds
the rest when an exception leaves the program.
"""

from __future__ import annotations

import itertools
import os
import types
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import define

from anfer.backend.code import Expression, text
from anfer.ir.graph import Apply
from anfer.ir.source import Span, call_stack

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_NO_COLUMNS = 0x80 | 13 << 3  # the kind of entry, as CPython's InternalDocs/code_objects.md has it
_ENTRY_UNITS = 8


class Run(NamedTuple):
    """Instructions in a row that come from one place. A unit is two bytes of code."""

    units: int
    span: Span


@define(eq=False)
class Listing:
    """The lines of one `def`, and where they come from."""

    span: Span  # a gradient has none
    lines: Sequence[str]  # one of these may hold several lines of text
    starts: Mapping[int, Apply]  # by index into `lines`: the application whose statement starts there
    nested: Mapping[Apply, dict[Expression, Span]]  # those that are written inside that statement

    def home(self) -> Span:
        """The outermost place in the user's code."""
        stacks = (reversed(list(call_stack(node.span))) for node in self.starts.values())
        spans = itertools.chain([self.span], itertools.chain.from_iterable(stacks))
        return next((span for span in spans if span.line and not span.source.path.startswith(_OUR_FOLDER)), self.span)

    def places(self) -> list[tuple[Span, bytes, dict[bytes, Span]]]:
        """For each line of text: its place, the text, and the pieces of it that come from elsewhere."""
        found, span, pieces = [], self.home(), dict[bytes, Span]()
        for index, lines in enumerate(self.lines):
            if node := self.starts.get(index):
                span, inner = node.span, self.nested.get(node, {}).items()
                pieces = {text(value.parts).encode(): at for value, at in reversed(inner) if at[:2] != span[:2]}
            found += [(span, line, pieces) for line in lines.encode().split(b"\n")]
        return found


def relocated(module: types.CodeType, listings: Mapping[str, Listing], runs: dict[int, list[Run]]) -> types.CodeType:
    """The module's code with each listed function moved. `runs` gains an entry for each, by the id of its code."""

    def moved(code: types.CodeType, places: Sequence[tuple[Span, bytes, dict[bytes, Span]]], first: int) -> object:
        found: list[Run] = []
        units, span = 0, places[0][0]
        for (line, _, start, stop), group in itertools.groupby(code.co_positions()):
            at = span
            if line is not None:
                at, written, pieces = places[line - first]
                at = pieces.get(written[start:stop], at) if pieces else at
            if at is not span and units:
                found.append(Run(units, span))
                units = 0
            units, span = units + len(list(group)), at
        found.append(Run(units, span))
        inner = [moved(each, places, first) if type(each) is types.CodeType else each for each in code.co_consts]
        code = placed(code.replace(co_consts=tuple(inner)), places[0][0], found)
        runs[id(code)] = found
        return code

    constants = [
        moved(each, listings[each.co_name].places(), each.co_firstlineno)
        if type(each) is types.CodeType and each.co_name in listings
        else each
        for each in module.co_consts
    ]
    return module.replace(co_consts=tuple(constants))


def placed(code: types.CodeType, home: Span, runs: Iterable[Run]) -> types.CodeType:
    """The code as if it started at `home`. What was inlined from another file stands at the call that led there."""
    table, last = bytearray(), home.line
    for units, span in runs:
        if span.source is not home.source:
            span = next((call for call in call_stack(span) if call.source is home.source), home)
        for left in range(units, 0, -_ENTRY_UNITS):
            table.append(_NO_COLUMNS | min(left, _ENTRY_UNITS) - 1)
            step, last = span.line - last, span.line
            varint = step << 1 if step >= 0 else -step << 1 | 1
            while varint >= 64:
                table.append(64 | varint & 63)
                varint >>= 6
            table.append(varint)
    return code.replace(co_filename=home.source.path, co_firstlineno=home.line, co_linetable=bytes(table))
