"""Giving an exception from compiled code the frames that it would have had: those of inlined functions too."""

from __future__ import annotations

import ast
import functools
import types
import warnings
from collections.abc import Iterator
from typing import Any

from anfer import limits
from anfer.backend.python.positions import call_stack, placed
from anfer.frontend.live.sources import EMITTED
from anfer.ir.source import Source, Span


def restore_frames(error: BaseException) -> None:
    """Also in the exceptions that led to it."""
    errors, seen = [error], {id(error)}
    for each in errors:
        entries, entry = list[types.TracebackType](), each.__traceback__
        while entry is not None:
            code = entry.tb_frame.f_code
            if code.co_name == "<listcomp>" and EMITTED in entry.tb_frame.f_globals and entries:
                entries.pop()  # before Python 3.12 it has a frame of its own, whose span tells of its callers too
            entries.append(entry)
            entry = entry.tb_next
        for old in reversed(entries):
            for frame, offset, line in _frames_for(old):
                entry = types.TracebackType(entry, frame, offset, line)
        each.with_traceback(entry)
        for cause in (each.__cause__, each.__context__):
            if cause is not None and id(cause) not in seen:
                seen.add(id(cause))
                errors.append(cause)


def _frames_for(entry: types.TracebackType) -> list[tuple[types.FrameType, int, int]]:
    """Innermost first, each with its instruction and its line."""
    frame, unchanged = entry.tb_frame, [(entry.tb_frame, entry.tb_lasti, entry.tb_lineno)]
    code, unit = frame.f_code, entry.tb_lasti // 2
    for units, place in frame.f_globals.get(EMITTED, {}).get(id(code), ()):
        if (unit := unit - units) < 0:
            codes = [(_code_at(span.source, span.line), span.line) for span in call_stack(place) if span.line]
            shown = [(each.co_filename, each.co_name) for each, _ in codes]
            if shown not in ([], [(code.co_filename, code.co_name)]):
                names = {"__name__": frame.f_globals["__name__"]}
                return [(types.FunctionType(each, names)(frame).gi_frame, 0, line) for each, line in codes]
            break
    return unchanged


def _stand_in(compiled: types.FrameType) -> Iterator[None]:
    """An unstarted generator has a frame, with no caller to keep alive. A debugger finds the real one here."""
    yield


@functools.lru_cache(limits.TRACEBACK_LINES)
def _code_at(source: Source, line: int) -> types.CodeType:
    around = [each for each in _functions_in(source) if each.lineno <= line <= each.end_lineno]
    # A lambda may share its line with the code that calls it, so it counts only outside every `def`.
    function = max(around, key=lambda each: (hasattr(each, "name"), each.lineno), default=None)
    name = getattr(function, "name", "<lambda>" if function else "<module>")
    code = _stand_in.__code__.replace(co_name=name, co_qualname=name)
    start, here = (Span(source, at, 0, at, 0) for at in (function.lineno if function else line, line))
    return placed(code, start, [(len(code.co_code) // 2, here)])


@functools.lru_cache(limits.TRACEBACK_FILES)
def _functions_in(source: Source) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.text)
    except (SyntaxError, ValueError, RecursionError):  # a builder's graph may come from any language
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
