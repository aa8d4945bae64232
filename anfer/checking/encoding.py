"""Records as JSON and back, by their annotations. Decoding makes nothing but the classes that those name."""

import functools
import typing
from pathlib import Path
from typing import Any, Literal

import attrs

from anfer.ir.source import NOWHERE, Source, Span


@attrs.frozen
class _Excerpt:
    """A span with as much of its source as a message shows."""

    path: str
    cell: int | None
    place: list[int]
    blank_lines: int  # before the text
    text: str


def encoded(value: Any) -> Any:
    if isinstance(value, Span):
        return None if value is NOWHERE else encoded(_excerpt(value))
    if attrs.has(type(value)):
        return [encoded(part) for part in attrs.astuple(value, recurse=False)]
    if isinstance(value, list | tuple | frozenset):
        return list(map(encoded, value))
    return str(value) if isinstance(value, Path) else value


def decoded(kind: Any, data: Any) -> Any:
    """Raises `ValueError` if the data is not that of such a value."""
    origin, options = typing.get_origin(kind), typing.get_args(kind)
    if kind is Span:
        return NOWHERE if data is None else _span(decoded(_Excerpt, data))
    if kind is Path:
        return Path(decoded(str, data))
    if type(data) is not list:
        if data in options if origin is Literal else type(data) in (kind, *options) and origin not in _COLLECTIONS:
            return data
    elif origin is tuple and Ellipsis not in options:
        return tuple(_each(options, data))
    elif origin in _COLLECTIONS:
        return origin(decoded(options[0], item) for item in data)
    elif attrs.has(kind) or hasattr(kind, "_fields"):
        return kind(*_each(_field_types(kind), data))
    raise ValueError(f"{data!r} is no {kind}")


_COLLECTIONS = (list, tuple, frozenset)


def _each(kinds: tuple[Any, ...], data: list[Any]) -> list[Any]:
    return [decoded(kind, item) for kind, item in zip(kinds, data, strict=True)]


@functools.cache
def _field_types(record: type) -> tuple[Any, ...]:
    return tuple(typing.get_type_hints(record).values())


def _excerpt(span: Span) -> _Excerpt:
    """A notebook's cell is kept from its start, since places in the notebook's file are counted from there."""
    source = span.source
    skipped = max(span.line - 1, 0) if source.cell is None else 0
    text = "\n".join(source.lines[skipped : max(span.line, span.end_line)])
    return _Excerpt(source.path, source.cell, list(span[1:]), skipped, text)


def _span(excerpt: _Excerpt) -> Span:
    line, offset, end_line, end_offset = excerpt.place
    source = Source(excerpt.path, "\n" * excerpt.blank_lines + excerpt.text, excerpt.cell)
    return Span(source, line, offset, end_line, end_offset)
