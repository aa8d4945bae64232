"""Which names a piece of code binds, and which it takes from outside."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from attrs import Factory, define

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_SCOPES = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef})
_LOOPS = frozenset({ast.For, ast.AsyncFor, ast.While})
_GUARDING = frozenset({ast.Try, ast.TryStar, ast.With, ast.AsyncWith})
EVALUATORS = frozenset({"globals", "exec", "eval"})  # builtins that reach any global without naming it
TYPE_STATEMENT: Any = getattr(ast, "TypeAlias", type("TypeAlias", (), {}))  # from Python 3.12
_LEAVES = frozenset({ast.Expr, ast.Return, ast.Pass, ast.Break, ast.Continue, ast.Raise, ast.Assert})


@define
class Bindings:
    counts: dict[str, int] = Factory(dict)  # a binding in a loop counts twice
    protected: set[str] = Factory(set)  # bound inside `try` or `with`
    globals: set[str] = Factory(set)
    nonlocals: set[str] = Factory(set)

    @property
    def locals(self) -> list[str]:
        return [name for name in self.counts if name not in self.globals and name not in self.nonlocals]


def bindings(statements: Iterable[ast.AST], walrus: bool) -> Bindings:
    """Statements are enough to find the bindings, unless the file has a `:=`."""
    found = Bindings()
    counts = found.counts
    pending: list[tuple[Iterable[ast.AST], int, bool]] = [(statements, 1, False)]
    for block, weight, protected in pending:
        for statement in block:
            kind: type = type(statement)
            if type(statement) is ast.Assign:
                names = target_names(*statement.targets)
            else:
                names = [] if kind in _LEAVES else list(_own_names(statement, found))
            times, guards = 2 if kind in _LOOPS else weight, protected or kind in _GUARDING
            if walrus:
                names += _walrus_names(statement)
            for name in names:
                counts[name] = counts.get(name, 0) + times
            if guards:
                found.protected.update(names)
            if kind not in _SCOPES:
                for field in block_fields(kind):
                    pending.append((getattr(statement, field), times, guards))
    return found


@cache
def block_fields(kind: type[ast.AST]) -> list[str]:
    """The fields in which a statement of this kind has statements, handlers or cases."""
    return [field for field in ("body", "orelse", "finalbody", "handlers", "cases") if field in kind._fields]


def _own_names(statement: ast.AST, found: Bindings) -> Iterator[str]:
    match statement:
        case ast.AugAssign() | ast.For() | ast.AsyncFor():
            yield from target_names(statement.target)
        case ast.Delete(targets):
            yield from target_names(*targets)
        case ast.AnnAssign(target, _, value) if value is not None:
            yield from target_names(target)
        case ast.With(items) | ast.AsyncWith(items):
            yield from target_names(*[item.optional_vars for item in items if item.optional_vars])
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.ExceptHandler(_, str(name)):
            yield name
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            yield from (alias.asname or alias.name.partition(".")[0] for alias in aliases)
        case ast.match_case(pattern):
            yield from filter(None, (getattr(p, "name", None) or getattr(p, "rest", None) for p in ast.walk(pattern)))
        case ast.Global(names):
            found.globals.update(names)
        case ast.Nonlocal(names):
            found.nonlocals.update(names)
        case _ if type(statement) is TYPE_STATEMENT:
            yield statement.name.id  # type: ignore[attr-defined]


def target_names(*targets: ast.expr) -> list[str]:
    names = []
    for target in targets:
        if type(target) is ast.Name:
            names.append(target.id)
        elif type(target) is ast.Tuple or type(target) is ast.List:
            names += target_names(*target.elts)
        elif type(target) is ast.Starred:
            names += target_names(target.value)
    return names


def _walrus_names(statement: ast.AST) -> list[str]:
    pending = [statement]
    for node in pending:
        if not isinstance(node, ast.Lambda):
            pending += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt)]
    return [node.target.id for node in pending if isinstance(node, ast.NamedExpr)]


def parameter_names(arguments: ast.arguments) -> list[str]:
    """In the order of `Signature`."""
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [each.arg for each in every if each]


def body_of(function: FunctionNode) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        statement, value = ast.Return(function.body), function.body
        statement.lineno, statement.col_offset = value.lineno, value.col_offset
        statement.end_lineno, statement.end_col_offset = value.end_lineno, value.end_col_offset
        return [statement]
    return function.body


def outer_names(function: FunctionNode, walrus: bool) -> tuple[list[str], set[str]]:
    """The names that a function may take from the functions around it, and those of them that it may rebind."""
    hidden = set(parameter_names(function.args))
    if walrus or not isinstance(function, ast.Lambda):
        own = bindings(body_of(function), walrus)
        hidden.update(own.locals, own.globals)
    used: dict[str, None] = {}
    rebound: set[str] = set()
    pending: list[Any] = [function.body]
    for node in pending:  # several times as fast as `ast.walk`
        kind = type(node)
        if kind is ast.Name:
            used[node.id] = None
        elif kind is list:
            pending += node
        elif kind is ast.Nonlocal:
            used.update(dict.fromkeys(node.names))
            rebound.update(node.names)
        elif kind is not ast.Constant and isinstance(node, ast.AST):
            pending += [getattr(node, field, None) for field in node._fields]
    return [name for name in used if name not in hidden], rebound - hidden
