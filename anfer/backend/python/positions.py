"""Giving compiled code the file and the lines of the source that it was made from.

Warnings, tracers and tracebacks read them from the code object. That has room for one file only, so `tracebacks` adds
the rest when an exception leaves the program.
"""

from __future__ import annotations

import functools
import itertools
import operator
import os
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import define

from anfer import limits
from anfer.backend.python.code import Expression, text
from anfer.ir.graph import Apply
from anfer.ir.source import InlinedSpan, Span

_OUR_FOLDER = os.path.dirname(limits.__file__) + os.sep
_NO_COLUMNS = 0x80 | 13 << 3  # the kind of entry, as CPython's InternalDocs/code_objects.md has it
_ENTRY_UNITS = 8
# Only the first byte of an entry has its highest bit set, and its lowest three count the entry's units from 1.
_CONTINUING = bytes(range(0x80))
_UNITS = bytes(byte % _ENTRY_UNITS + 1 for byte in range(0x100))
_AS_ONE_UNIT = _CONTINUING + bytes(byte - byte % _ENTRY_UNITS for byte in range(0x80, 0x100))


Run = tuple[int, Span]  # so many two-byte units of code in a row come from this place
Place = tuple[Span, str, dict[bytes, Span]]  # of a line: its span, its text, and the pieces that come from elsewhere


@define(eq=False, repr=False)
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

    def places(self) -> list[Place]:
        """One for each line of text."""
        found, span, pieces = [], self.home(), dict[bytes, Span]()
        for index, lines in enumerate(self.lines):
            if node := self.starts.get(index):
                span, pieces = node.span, {}
                for value, at in self.nested.get(node, {}).items():
                    if at.line != span.line or at.source is not span.source:
                        pieces.setdefault(text(value.parts).encode(), at)
            for line in lines.split("\n"):
                found.append((span, line, pieces))
        return found


def relocated(module: types.CodeType, listings: Mapping[str, Listing], runs: dict[int, list[Run]]) -> types.CodeType:
    """The module's code with each listed function moved. `runs` gains an entry for each, by the id of its code."""

    def moved(code: types.CodeType, places: Sequence[Place], first: int) -> object:
        found = list(_runs_of(code, places, first))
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


def _runs_of(code: types.CodeType, places: Sequence[Place], first: int) -> Iterator[Run]:
    """Python gives a position for each unit of code. To get just one for each entry, it is shown a shortened table."""
    table = code.co_linetable
    positions = code.replace(co_linetable=table.translate(_AS_ONE_UNIT)).co_positions()
    starts = list(itertools.accumulate(table.translate(_UNITS, _CONTINUING), initial=0))
    entry, begun, span = 0, 0, places[0][0]
    for line, group in itertools.groupby(positions, operator.itemgetter(0)):
        entries = list(group)
        own, written, pieces = (span, "", None) if line is None else places[line - first]
        if pieces:
            encoded = written.encode()
            for index, (_, _, column, end) in enumerate(entries, entry):
                if (at := pieces.get(encoded[column:end], own)) is not span:
                    yield starts[index] - begun, span
                    begun, span = starts[index], at
        elif own is not span:
            yield starts[entry] - begun, span
            begun, span = starts[entry], own
        entry += len(entries)
    yield starts[-1] - begun, span


def placed(code: types.CodeType, home: Span, runs: Iterable[Run]) -> types.CodeType:
    """The code as if it started at `home`. What was inlined from another file stands at the call that led there."""
    table, last = [], home.line
    for units, span in runs:
        if span.source is not home.source:
            span = next((call for call in call_stack(span) if call.source is home.source), home)
        if units:
            table.append(_entries(units, span.line - last))
            last = span.line
    return code.replace(co_filename=home.source.path, co_firstlineno=home.line, co_linetable=b"".join(table))


@functools.lru_cache(limits.CACHED_APPLICATIONS)
def _entries(units: int, step: int) -> bytes:
    """The part of a line table that moves so many lines on, and stays there for so many units."""
    table, varint = bytearray(), step << 1 if step >= 0 else -step << 1 | 1
    for left in range(units, 0, -_ENTRY_UNITS):
        table.append(_NO_COLUMNS | min(left, _ENTRY_UNITS) - 1)
        while varint >= 64:
            table.append(64 | varint & 63)
            varint >>= 6
        table.append(varint)
        varint = 0
    return bytes(table)


def call_stack(span: Span) -> Iterator[Span]:
    """The span, and then the calls that led to it before they were inlined, innermost first."""
    pending = [span]
    while pending:
        if isinstance(top := pending.pop(), InlinedSpan):
            pending += top.call, top.within
        else:
            yield top
