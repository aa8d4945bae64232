"""A notebook's cells as syntax trees, read as IPython reads them. IPython is imported only if a cell needs it.

A piece of a cell is a list with an entry for each of the cell's lines, which is blank or the end of that line: the
code under a magic, or what a prompt or an indent leaves. So lines keep their numbers, and each line's columns move by
the length of what was cut off.
"""

import ast
import contextlib
import re
from typing import Any

from attrs import Factory, define, evolve

from anfer import limits
from anfer.frontend.lowering.scopes import bindings
from anfer.frontend.static import magics
from anfer.frontend.static.magics import Magic
from anfer.frontend.static.notebooks import NotebookCell
from anfer.frontend.static.parsing import confirm_compiles, parse
from anfer.ir.errors import AnferError, refusal
from anfer.ir.source import Source

Piece = list[str]

_PROMPT = re.compile(r"\s*In \[\d+\]:")  # to Python this begins an annotation
_COMMAND = re.compile(r"\s*([\w.]++)\s*+(?![=,])(.*)")
# The shell's own ways to run code and to bind variables.
_OF_THE_SHELL = frozenset({"ev", "ex", "magic", "push", "run_cell", "run_cell_magic", "run_line_magic", "user_ns"})


@define
class Session:
    """Reads the cells of one notebook, in order."""

    bound: set[str] = Factory(set)  # the names that have been bound so far; `*` stands for any
    libraries: set[str] = Factory(set)  # those that `import a as b` bound, which other code binds in the same way
    hides_code: bool = False  # any variable may be bound at any time
    written: set[str] = Factory(set)  # the names of the files that `%%writefile` makes

    def read(self, cell: NotebookCell) -> ast.Module:
        statements = self.statements(cell, cell.lines, in_function=False)
        for statement in statements:  # IPython compiles each alone
            confirm_compiles(cell, [statement], ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        return ast.Module(statements, [])

    def statements(self, cell: NotebookCell, piece: Piece, in_function: bool) -> list[ast.stmt]:
        code = "\n".join(piece)
        tree = None if _PROMPT.match(code) or self._with_percent(piece) else _as_python(code)
        if tree is None:
            transformer = _transformer(cell)
            piece = _without_margins(transformer, piece)
            piece = self._with_percent(piece) or piece
            code = "\n".join(_without_escapes(transformer, piece))
        cell.code.append(code)
        margins = [len(whole.encode()) - len(end.encode()) for whole, end in zip(cell.lines, piece)]
        tree = _parsed_in_place(cell, code, tree, margins)
        self.bound.update(bindings(tree.body, ":=" in code).counts)
        _Expander(self, cell, piece, in_function).visit(tree)
        return tree.body

    def _with_percent(self, piece: Piece) -> Piece | None:
        """A cell of one line may name a magic without its `%`, unless a variable has that name."""
        filled = [line for line in piece if line.strip()]
        command = _COMMAND.fullmatch(filled[0]) if len(filled) == 1 else None
        if not command or command[1] in self.bound:
            return None
        name, rest = command.groups()
        has_unseen_names = "*" in self.bound or self.hides_code
        if has_unseen_names and (name in magics.RUNS_CODE or rest.startswith(("(", "["))):
            is_magic = name in magics.NAMES and not _as_python(command[0].strip())  # as in `time * 2` or `clear(xs)`
        elif has_unseen_names and name not in magics.NAMES:  # an extension or an alias may have added it
            is_magic = bool(re.match(r"[\w-]", rest)) and not _as_python(command[0].strip())
        else:
            is_magic = name in magics.NAMES
        return [line.strip() and f"%{name} {rest}" for line in piece] if is_magic else None


@define
class _Expander(ast.NodeTransformer):
    """Replaces each magic by statements that do what it does."""

    session: Session
    cell: NotebookCell
    piece: Piece
    in_function: bool

    def visit_Expr(self, statement: ast.Expr | ast.Assign) -> Any:
        magic = Magic.of(statement)
        if magic is None:
            return self.generic_visit(statement)
        self.session.written.update(magic.written_files())
        names, pieces = magic.bound_names(), self._code_under(magic)
        if names is None or pieces is None:
            return self._binding_anything(magic)
        in_function = self.in_function or magic.name == "timeit"
        code = [each for piece in pieces for each in self.session.statements(self.cell, piece, in_function)]
        self.session.bound.update(names)
        self.session.hides_code |= bool(names) and self.in_function
        return [*magic.running(code, self.in_function), *magic.binding(names)]

    def visit_Assign(self, statement: ast.Assign) -> Any:
        return self.visit_Expr(statement)

    def _binding_anything(self, magic: Magic) -> list[ast.stmt]:
        session = self.session
        session.bound.add("*")
        session.hides_code |= self.in_function or magic.shares_variables
        if self.in_function:
            return [magic.statement]
        return magic.binding_anything(sorted(session.bound - session.libraries))

    def _code_under(self, magic: Magic) -> list[Piece] | None:
        """None if it runs code that is not on the cell's lines, as when the magic is called with a string."""
        if magic.name not in magics.RUNS_CODE and magic.name != "capture":
            return []
        first = last = magic.statement.value.lineno - 1
        before, found, rest = self.piece[first].partition(f"%{magic.name}")
        if not found or "get_ipython" in before:
            return None
        while not magic.is_cell and self.piece[last].endswith("\\") and last + 1 < len(self.piece):
            last += 1
        pieces = []
        if magic.name in magics.RUNS_CODE:
            line = magics.RUNS_CODE[magic.name].sub("", rest, 1)
            pieces.append([""] * first + [line, *self.piece[first + 1 : last + 1]])
        if magic.is_cell:
            pieces.append([""] * (first + 1) + self.piece[first + 1 :])
        return pieces

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return _Expander(self.session, self.cell, self.piece, in_function=True).generic_visit(node)

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_Global(self, node: ast.Global) -> ast.AST:
        self.session.bound.update(node.names)
        return node

    def visit_Import(self, node: ast.Import) -> ast.AST:
        self.session.libraries.update(each.asname or "numpy" for each in node.names)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr in _OF_THE_SHELL and any("get_ipython" in cell.text for cell in self.cell.notebook):
            self.session.hides_code = True
        return self.generic_visit(node)


def _as_python(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parsed_in_place(cell: NotebookCell, code: str, tree: ast.Module | None, margins: list[int]) -> ast.Module:
    def moved(line: int, offset: int) -> int:
        return max(offset + margins[min(line, len(margins)) - 1], 0)

    try:
        tree = tree or parse(cell, code)
    except AnferError as error:
        (problem,) = error.diagnostics
        span = problem.span
        span = span._replace(offset=moved(span.line, span.offset), end_offset=moved(span.end_line, span.end_offset))
        raise AnferError([evolve(problem, span=span)]) from None
    nodes: Any = ast.walk(tree) if any(margins) else ()
    for node in nodes:
        if hasattr(node, "col_offset"):
            node.col_offset = moved(node.lineno, node.col_offset)
            node.end_col_offset = moved(node.end_lineno, node.end_col_offset)
    return tree


def _transformer(cell: NotebookCell) -> Any:
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ImportError:
        problem = f"cell {cell.cell} is not plain Python, and reading it needs IPython: pip install ipython"
        raise refusal("read", problem, Source(cell.path, "").span(1, 1, 1, 1)) from None
    return TransformerManager()  # type: ignore[no-untyped-call]


def _without_margins(transformer: Any, piece: Piece) -> Piece:
    """IPython takes off prompts, a common indent, and the blank lines at the start, which are put back."""
    lines = [f"{line}\n" for line in piece]
    for transform in transformer.cleanup_transforms:
        lines = transform(lines)
    kept = "".join(lines).removesuffix("\n").split("\n")
    return [""] * (len(piece) - len(kept)) + kept


def _without_escapes(transformer: Any, piece: Piece) -> list[str]:
    """IPython's steps one at a time, since a step that joins lines must be followed by as many blank ones."""
    start = next((number for number, line in enumerate(piece) if line.strip()), 0)
    lines = [f"{line}\n" for line in piece[start:]]
    for transform in transformer.line_transforms:
        lines = transform(lines)
    with contextlib.suppress(SyntaxError, IndexError):  # the parser then says what is wrong
        for _ in range(limits.CELL_MAGICS):
            changed, after = transformer.do_one_token_transform(lines)
            if not changed:
                break
            at = next((number for number, pair in enumerate(zip(lines, after), 1) if pair[0] != pair[1]), 0)
            lines = [*after[:at], *["\n"] * (len(lines) - len(after)), *after[at:]]
    return [""] * start + [line.removesuffix("\n") for line in lines]
