"""Which of two calls may run first, judged by where they stand and where their functions are named."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import Factory, define

from anfer.frontend.static.files import File, once_for_each
from anfer.ir.source import Source, Span

Position = tuple[float, ...]  # a cell, a line and an offset
Time = tuple[Position, ...]  # the position in the script's top level, then that in the function called there, and so on
_NEVER: Position = (math.inf,)
_Function = ast.FunctionDef | ast.AsyncFunctionDef
LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


class Place(NamedTuple):
    source: Source
    function: _Function | None
    loop: ast.stmt | ast.expr | None  # the outermost in that function


@define(eq=False, repr=False)
class Outline:
    """What one walk over a file finds."""

    places: dict[ast.AST, Place] = Factory(dict)  # of calls and mentions
    calls: list[ast.Call] = Factory(list)
    by_end: dict[tuple[Source, int | None, int | None], list[ast.Call]] = Factory(dict)
    mentions: dict[str, list[ast.expr]] = Factory(dict)  # of a variable or an attribute: the call, if it is called
    values: dict[str, list[ast.expr | None]] = Factory(dict)  # of each variable. None if it is not plainly assigned
    names: dict[_Function, str] = Factory(dict)  # by which each function is reached
    generators: set[_Function | None] = Factory(set)
    scopes: dict[ast.AST | None, tuple[str, ast.AST]] = Factory(dict)  # the variable that holds a value, and where

    def calls_at(self, span: Span) -> Iterator[ast.Call]:
        return iter(self.by_end.get((span.source, span.end_line, span.end_offset), ()))

    def add(self, node: ast.AST, parent: ast.AST, place: Place) -> None:
        match node:
            case ast.Call():
                self.calls.append(node)
                self.by_end.setdefault((place.source, node.end_lineno, node.end_col_offset), []).append(node)
                self.places[node] = place
            case ast.Name(name, ast.Load()) | ast.Attribute(_, name, ast.Load()):
                mention = parent if isinstance(parent, ast.Call) and parent.func is node else node
                self.mentions.setdefault(name, []).append(mention)
                self.places[mention] = place
            case ast.Name(name) | ast.arg(name) | ast.alias(name, None) | ast.alias(_, str(name)):
                is_plain = isinstance(parent, ast.Assign | ast.AnnAssign)
                self.values.setdefault(name, []).append(getattr(parent, "value", None) if is_plain else None)
            case ast.Yield() | ast.YieldFrom():
                self.generators.add(place.function)
            case ast.withitem(value, ast.Name(name)):
                self.scopes[value] = name, parent
            case ast.Assign([ast.Name(name)], value) if isinstance(parent, ast.Module | _Function):
                self.scopes[value] = name, parent
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self.names[node] = parent.name if isinstance(parent, ast.ClassDef) and name.endswith("__") else name


@once_for_each
def outline_of(file: File) -> Outline:
    outline = Outline()
    pending: list[tuple[ast.AST, Place]] = [(part.tree, Place(part.source, None, None)) for part in file.parts]
    for parent, place in pending:
        if isinstance(parent, _Function):
            place = Place(place.source, parent, None)
        elif isinstance(parent, LOOPS) and not place.loop:
            place = place._replace(loop=parent)
        for node in ast.iter_child_nodes(parent):
            outline.add(node, parent, place)
            pending.append((node, place))
    return outline


def _is_attribute(mention: ast.expr) -> bool:
    return isinstance(getattr(mention, "func", mention), ast.Attribute)


@define(eq=False, repr=False)
class Timeline:
    outlines: Sequence[Outline]  # the script's comes first
    _entries: dict[tuple[_Function, bool], tuple[Time, bool]] = Factory(dict)
    _mentioning: dict[str, list[Outline]] = Factory(dict)

    def __attrs_post_init__(self) -> None:
        for outline in self.outlines:
            for name in outline.mentions:
                self._mentioning.setdefault(name, []).append(outline)

    def defines(self, name: str) -> bool:
        return any(function.name == name for outline in self.outlines for function in outline.names)

    def may_precede(self, outline: Outline, call: ast.Call, span: Span) -> bool:
        """Whether the call may run before some run of the call at the span."""
        if (first := self._time(outline, call, False)[0]) == ():
            return True  # it may run before anything
        last = [self._time(each, read, True)[0] for each in self.outlines for read in each.calls_at(span)]
        if not last and span.source in {place.source for place in self.outlines[0].places.values()}:
            is_import = span.source.line(span.line).startswith(("import ", "from "))
            last = [((span.source.cell or 0, span.end_line, span.end_offset),)] * is_import
        return first <= max(last, default=(_NEVER,))

    def _time(self, outline: Outline, node: ast.expr, latest: bool) -> tuple[Time, bool]:
        """A bound on when it runs, and whether positions in a function that it calls would refine that."""
        source, function, loop = outline.places[node]
        if latest and (isinstance(loop, ast.Lambda) or not isinstance(node, ast.Call)):
            return (_NEVER,), False  # it may be called at any later time
        if function is None and outline is not self.outlines[0]:
            return (_NEVER,) * latest, False
        entry, is_exact = self._entry(outline, function, latest) if function else ((), True)
        if not is_exact:
            return entry, False
        if loop and not latest:
            return (*entry, (source.cell or 0, loop.lineno, loop.col_offset)), False
        end = (source.cell or 0, (loop or node).end_lineno or 0, (loop or node).end_col_offset or 0)
        return (*entry, end), isinstance(node, ast.Call) and not loop

    def _entry(self, home: Outline, function: _Function, latest: bool) -> tuple[Time, bool]:
        if (function, latest) not in self._entries:
            unbounded = self._entries[function, latest] = (_NEVER,) * latest, False  # which a recursion then meets
            name = home.names[function]
            mentions = [(each, node) for each in self._mentioning.get(name, ()) for node in each.mentions[name]]
            if not function.col_offset:  # so its own module does not reach it as an attribute, such as `np.save`
                mentions = [(each, node) for each, node in mentions if each is not home or not _is_attribute(node)]
            times = [self._time(each, node, latest) for each, node in mentions]
            bound = (max if latest else min)(times, default=((_NEVER,), False))
            is_special = name != function.name and function.name != "__init__"
            runs_later = is_special or function in home.generators
            is_registered = bool(function.decorator_list) and not times
            self._entries[function, latest] = unbounded if is_registered or (latest and runs_later) else bound
        return self._entries[function, latest]
