"""Diagnostics as text for people, and in the forms that other programs read."""

import json
import urllib.parse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from anfer.checking.codes import CODES
from anfer.ir.errors import Diagnostic
from anfer.ir.source import Span

_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}
_CONTROLS = {code: "\N{REPLACEMENT CHARACTER}" for code in (*range(32), *range(127, 160)) if code != ord("\n")}


def as_text(diagnostics: Sequence[Diagnostic]) -> str:
    """With colours, which `click.echo` leaves out unless it writes to a terminal."""
    return "\n\n".join(map(_coloured, diagnostics))


def printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return text.translate(_CONTROLS).encode(errors="replace").decode()


def _coloured(diagnostic: Diagnostic) -> str:
    colour, label = _COLOURS[diagnostic.severity], f"{diagnostic.severity}:"
    head, *rest = printable(str(diagnostic)).split("\n")
    before, _, after = head.partition(label)
    rest = [click.style(line, fg=colour) if set(line) == {" ", "^"} else line for line in rest]
    return "\n".join([click.style(before, bold=True) + click.style(label, fg=colour, bold=True) + after, *rest])


def _place(span: Span) -> dict[str, Any]:
    return {"file": span.source.path, "cell": span.source.cell, "line": span.line, "column": span.column}


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    entries = [
        {
            **_place(each.span),
            "end_line": each.span.end_line,
            "end_column": each.span.end_column,
            "severity": each.severity,
            "code": each.code,
            "message": each.message,
            "notes": each.notes,
            "calls": [{"callee": call.callee, **_place(call.span)} for call in each.chain],
        }
        for each in diagnostics
    ]
    return json.dumps(entries, indent=2)


def _details(diagnostic: Diagnostic) -> str:
    """Places in a notebook are not lines of its file, so they go in the text."""
    place = (
        "" if diagnostic.span.source.cell is None else f"cell {diagnostic.span.source.cell}, line {diagnostic.line}: "
    )
    calls = (f"in {call.callee}, called at {call.span}" for call in diagnostic.chain)
    return "\n".join([place + diagnostic.message, *diagnostic.notes, *calls])


def as_github(diagnostics: Sequence[Diagnostic]) -> str:
    def escaped(text: object, special: str) -> str:
        return printable(str(text).translate({ord(c): f"%{ord(c):02X}" for c in "%\r\n" + special}))

    def command(each: Diagnostic) -> str:
        span = each.span
        fields: dict[str, object] = {"title": f"anfer [{each.code}]", "file": each.file}
        if span.source.cell is None:
            fields |= {"line": span.line, "endLine": span.end_line}
            fields |= {"col": span.column, "endColumn": span.end_column} if span.line == span.end_line else {}
        listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in fields.items())
        return f"::{'notice' if each.severity == 'note' else each.severity} {listed}::{escaped(_details(each), '')}"

    return "\n".join(map(command, diagnostics))


def _location(span: Span) -> dict[str, Any]:
    path = Path(span.source.path)
    uri = path.as_uri() if path.is_absolute() else urllib.parse.quote(path.as_posix(), errors="surrogateescape")
    region = {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **({} if span.source.cell else {"region": region})}}


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    results = [
        {
            "ruleId": each.code,
            "level": each.severity,
            "message": {"text": _details(each)},
            "locations": [_location(each.span)],
            "relatedLocations": [{"id": i, **_location(call.span)} for i, call in enumerate(each.chain)],
        }
        for each in diagnostics
    ]
    rules = [{"id": code, "shortDescription": {"text": meaning}} for code, meaning in CODES.items()]
    run = {"tool": {"driver": {"name": "anfer", "rules": rules}}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)


FORMATS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}
