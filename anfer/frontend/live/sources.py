"""Finding the source of a live function."""

import ast
import linecache
import os
import types
from functools import lru_cache
from typing import Any

from attrs import Factory, define

from anfer.frontend.live.fingerprints import behave_alike, compilations
from anfer.frontend.lowering.scopes import FunctionNode, block_fields, parameter_names
from anfer.ir.errors import AnferError, refusal
from anfer.ir.source import Source

_FILES_KEPT = 2
EMITTED = "__anfer_runs__"  # a global of compiled programs, whose code names a file that it is not the text of


@define(eq=False, repr=False)
class ParsedFile:
    source: Source
    tree: ast.Module
    definitions: dict[int, list[FunctionNode]]  # by first line
    walrus: bool
    has_lambdas: bool = False
    codes: dict[int, set[types.CodeType]] = Factory(dict)  # what the text compiles to, by first line

    def defines(self, function: types.FunctionType) -> bool:
        """Whether the text compiles to the function's code. The first answer costs a compilation of the file."""
        code = function.__code__
        if self._has(code):
            return True
        for codes in compilations(self.source, self.tree, function):
            for each in codes:
                self.codes.setdefault(each.co_firstlineno, set()).add(each)
            if self._has(code):
                return True
        return False

    def _has(self, code: types.CodeType) -> bool:
        return any(behave_alike(code, each) for each in self.codes.get(code.co_firstlineno, ()))

    def candidates(self, code: types.CodeType) -> list[FunctionNode]:
        if code.co_name == "<lambda>" and not self.has_lambdas:
            self.has_lambdas = True
            for node in ast.walk(self.tree):
                if isinstance(node, ast.Lambda):
                    self.definitions.setdefault(node.lineno, []).append(node)
        found = self.definitions.get(code.co_firstlineno, ())
        return [node for node in found if getattr(node, "name", "<lambda>") == code.co_name]


@lru_cache(_FILES_KEPT)
def _parse(path: str, text: str) -> ParsedFile:
    tree = ast.parse(text, path)
    definitions: dict[int, list[FunctionNode]] = {}
    pending: list[ast.AST] = list(tree.body)
    for node in pending:
        kind: type = type(node)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = node.decorator_list[0] if node.decorator_list else node
            definitions.setdefault(first.lineno, []).append(node)
        for field in block_fields(kind):
            pending += getattr(node, field)
    return ParsedFile(Source(path, text), tree, definitions, ":=" in text)


class SourceFinder:
    """Reads each file once for an analysis."""

    def __init__(self) -> None:
        self._files: dict[str, ParsedFile | None] = {}
        self._newer: dict[tuple[str, str | None], bool] = {}

    def has_walrus(self, source: Source) -> bool:
        parsed = self._files[source.path]
        return parsed is not None and parsed.walrus

    def confirm(self, function: types.FunctionType, thoroughly: bool) -> None:
        """Refuse a function whose file was edited after it was imported.

        That costs a compilation, so unless `thoroughly` it is done only for a file that is newer than its bytecode.
        """
        parsed = self._files[function.__code__.co_filename]
        if parsed and (thoroughly or self._is_newer(function)) and not parsed.defines(function):
            raise _changed(function)

    def _is_newer(self, function: types.FunctionType) -> bool:
        files = function.__code__.co_filename, function.__globals__.get("__cached__")
        if files not in self._newer:
            self._newer[files] = _is_newer(*files)
        return self._newer[files]

    def find(self, function: types.FunctionType) -> tuple[Source, FunctionNode]:
        code = function.__code__
        path = code.co_filename
        if path not in self._files:
            linecache.checkcache(path)
            text = "".join(linecache.getlines(path, function.__globals__))
            try:
                self._files[path] = _parse(path, text) if text else None
            except SyntaxError:
                self._files[path] = None
        parsed = None if EMITTED in function.__globals__ else self._files[path]
        if parsed is None:
            problem = (
                "was defined at a prompt, by `exec`, or in a file that is gone; put it in a file or a notebook cell"
            )
            raise refusal("source", f"{function.__qualname__} has no source: it {problem}")
        candidates = parsed.candidates(code)
        if len(candidates) > 1:
            candidates = sorted((node for node in candidates if _holds(node, code)), key=lambda node: -node.col_offset)
        names = parameter_names(candidates[0].args) if candidates else []
        public = {name for name in names if not name.startswith("__")}  # bytecode has `__names` mangled
        if not candidates or not public.issubset(code.co_varnames[: len(names)]):
            raise _changed(function)
        return parsed.source, candidates[0]


def defaults_of(function: types.FunctionType) -> dict[str, Any]:
    code, given = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(given) : code.co_argcount]
    return dict(zip(names, given)) | (function.__kwdefaults__ or {})


def _is_newer(path: str, bytecode: str | None) -> bool:
    try:
        return bytecode is not None and os.stat(path).st_mtime_ns > os.stat(bytecode).st_mtime_ns
    except OSError:
        return False


def _changed(function: types.FunctionType) -> AnferError:
    path = function.__code__.co_filename
    return refusal("source", f"{path} has changed since {function.__qualname__} was defined; import it again")


def _holds(node: FunctionNode, code: types.CodeType) -> bool:
    """Whether the body of a lambda covers all the code's instructions."""
    assert isinstance(node, ast.Lambda)
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
    places = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if a is not None and (c or d)]
    return all(start <= first and last <= end for first, last in places)
