"""Following what a module does to `sys.path`, `__path__` and `sys.modules`, in step with its imports.

This is a small interpreter of syntax over the concrete values of `path_values`. It stops before each statement
until the engine has got that far. What code may or may not do leaves folders that are `Perhaps` on the path, and what
cannot be computed leaves `UNKNOWN` there.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import re
from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from attrs import Factory, define, evolve, field, frozen

from anfer import limits
from anfer.frontend.lowering.scopes import bindings, parameter_names
from anfer.frontend.static import path_values
from anfer.frontend.static.clues import Clues
from anfer.frontend.static.locating import Elsewhere, Entry, Location
from anfer.frontend.static.path_edits import MODULES, edit, either, extended, hide_all, is_edit, replace
from anfer.frontend.static.path_values import UNKNOWN, Named, as_entry, is_known, items_of, uncertain
from anfer.frontend.static.processes import TOP, Process
from anfer.ir.source import Source

if TYPE_CHECKING:
    from anfer.frontend.static.unimported import SourceModule

# The cell, line and column of a place in the code, after those of the calls that lead to it. Later ones are greater.
Moment: TypeAlias = tuple[tuple[int, int, int], ...]
Walk: TypeAlias = Generator[Moment, None, Any]

# Text without a match only reads the import system, if that, and is not interpreted for its own sake.
EDITS = Clues(
    r"""(?x) sys\W{,2} \.(?:path|modules|meta_path) \s* (?:\[.*\])? \s*
            (?: \+?=[^=] | \.(?:append|clear|extend|insert|pop|remove|reverse|setdefault|sort|update)\b )""",
    *(r"del sys\.", r"= *sys\.(?:path|modules) *\n", r"dict\(\W*sys\.modules", r"""import(?: sys as|_module\(["'])"""),
    *(r"from sys import .*(?:path|modules|\*)", "__path__", "addsitedir", "declare_namespace", "syspath_prepend"),
    r"chdir\(",
)
_WORD = re.compile(r"\w+")
_OTHER_NAMES = {"os.sys": "sys", "os.path.os": "os", "os.path.sys": "sys", "posixpath": "os.path"}


@frozen(eq=False, repr=False)
class PathFunction:
    node: ast.FunctionDef | ast.AsyncFunctionDef
    scope: Environment
    edits: bool  # its text speaks of the import system, or of a function that does


@define(eq=False, repr=False)
class Environment:
    module: SourceModule
    source: Source
    variables: dict[str, Any]
    outer: Environment | None = None
    calls: Moment = ()

    def moment(self, node: ast.stmt | ast.expr) -> Moment:
        """Where it ends."""
        return *self.calls, (self.source.cell or 0, node.end_lineno or 0, node.end_col_offset or 0)

    def lookup(self, name: str) -> Any:
        if name in self.variables:
            return self.variables[name]
        return self.outer.lookup(name) if self.outer else Named(f"builtins.{name}")


class _Jump(Exception):
    """A `return`, `break`, `continue` or `raise`."""

    def __init__(self, statement: ast.stmt, value: Any = None) -> None:
        self.statement, self.value = statement, value


@define(eq=False, repr=False, slots=False)
class PathEditor:
    module: SourceModule
    variables: dict[str, Any] = Factory(dict)  # the module's globals
    editors: dict[str, PathFunction] = Factory(dict)  # its top-level functions that may edit
    saw_path: bool = False  # it has evaluated `sys.path`
    _walk: Iterator[Moment] = field(init=False, default=Factory(lambda self: self._top_level(), takes_self=True))
    _waiting: Moment | None = ()
    _called: set[PathFunction] = Factory(set)
    _blindly_called: set[PathFunction] = Factory(set)
    _seen_paths: list[list[Entry]] = Factory(list)  # `sys.path` wherever an import may have happened
    _steps: int = 0

    @property
    def process(self) -> Process:
        return self.module.project.process

    def may_edit(self) -> bool:
        """Whether the module speaks of the import system, or of an imported function that does."""
        if self.module.edits_paths or not (names := self._all_editors()):
            return self.module.edits_paths
        return not names.isdisjoint(self._words)

    @functools.cached_property
    def _words(self) -> set[str]:
        return {word for part in self.module.file.parts for word in _WORD.findall(part.source.text)}

    def _all_editors(self) -> set[str]:
        editing = self.module.project.editing & self.module.imports
        return {name for each in (self.module, *editing) for name in each.editor.editors}

    def advance(self, moment: Moment | None = None) -> None:
        """Make the edits that come before this moment, or all of them."""
        while self._waiting is not None and (moment is None or self._waiting < moment):
            self._waiting = None  # in a circular import, the walk may come to ask for this module's own variables
            self._waiting = next(self._walk, None)

    def allow_any_call(self) -> None:
        """Functions that the top level did not call may run later, with any arguments."""
        for function in [each for each in self.editors.values() if each not in self._called]:
            self._call_blindly(function)

    def _top_level(self) -> Walk:
        module = self.module
        self.variables |= {"__file__": os.path.abspath(module.file.path), "__name__": module.name}
        for part in module.file.parts:
            with contextlib.suppress(_Jump):
                yield from self._block(part.tree.body, Environment(module, part.source, self.variables))

    def _hurry(self, walk: Walk) -> Any:
        """Run to the end without waiting for the engine. The path then covers what it was at each import on the way."""
        start = len(self._seen_paths)
        try:
            while True:
                next(walk)
        except StopIteration as end:
            path = self.process.path_of(TOP)
            while len(self._seen_paths) > start:
                path[:] = either(self._seen_paths.pop(), path)
            return end.value

    # Statements.

    def _block(self, statements: Sequence[ast.stmt], scope: Environment) -> Walk:
        for position, statement in enumerate(statements):
            if (yield from self._statement(statement, scope)):  # it may have jumped
                return (yield from self._perhaps(self._block(statements[position + 1 :], scope), scope))
        return False

    def _statement(self, node: ast.stmt, scope: Environment) -> Walk:
        self._steps += 1
        yield *scope.calls, (scope.source.cell or 0, node.lineno, node.col_offset)
        match node:
            case ast.Import() | ast.ImportFrom():
                yield scope.moment(node)
                self._seen_paths.append(list(self.process.path_of(TOP)))
                self._import(node, scope)
            case ast.Expr(ast.Yield()):  # the body of a `with`, or a test, runs here
                self._seen_paths.append(list(self.process.path_of(TOP)))
            case ast.Expr(value):
                yield from self._outermost(value, scope)
            case ast.Assign(targets, value):
                result = yield from self._outermost(value, scope)
                for target in targets:
                    self._assign(target, result, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, scope), scope)
            case ast.AugAssign(target, op, value):
                result = path_values.operate(type(op), self._value(target, scope), self._value(value, scope))
                if isinstance(target, ast.Name) and isinstance(old := scope.lookup(target.id), list):
                    edit(self.process, old, "__setitem__", slice(None), result)
                else:
                    self._assign(target, result, scope)
            case ast.Delete(targets):
                for target in targets:
                    if isinstance(target, ast.Subscript):
                        edit(self.process, self._value(target.value, scope), "pop", self._value(target.slice, scope))
            case ast.Return(value):
                raise _Jump(node, value and (yield from self._outermost(value, scope)))
            case ast.Break() | ast.Continue() | ast.Raise():
                raise _Jump(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._define(node, scope)
            case ast.ClassDef(name, body=body):
                members = Environment(scope.module, scope.source, {}, scope, scope.calls)
                yield from self._block(body, members)
                for method in list(members.variables.values()):
                    self._call_blindly(method)
                scope.variables[name] = UNKNOWN
            case _:
                return (yield from self._compound(node, scope))
        return False

    def _compound(self, node: ast.stmt, scope: Environment) -> Walk:
        uncertain: list[list[ast.stmt]] = []
        match node:
            case ast.If(test, body, orelse):
                if is_known(truth := self._value(test, scope)):
                    return (yield from self._block(body if truth else orelse, scope))
                uncertain = [body, orelse]
            case ast.For(target, source, body, orelse) if not orelse:
                items = self._value(source, scope)
                if isinstance(items, list | tuple) and self._steps < limits.PATH_EDIT_STEPS:
                    return (yield from self._loop(target, list(items), body, scope))
            case ast.With(managers, body):
                for manager in managers:
                    self._value(manager.context_expr, scope)
                    self._assign(manager.optional_vars, UNKNOWN, scope)
                return (yield from self._block(body, scope))
            case ast.Try(body, handlers, orelse, finalbody):
                may_jump = yield from self._block(body, scope)
                for handler in handlers:
                    yield from self._perhaps(self._block(handler.body, scope), scope)
                return (yield from self._block([*orelse, *finalbody], scope)) or may_jump
        if not uncertain:  # a loop that may run any number of times, or a `match`
            scope.variables |= dict.fromkeys(bindings([node], False).counts, UNKNOWN)
            uncertain = [getattr(each, "body", []) for each in (node, *getattr(node, "cases", ()))]
            uncertain.append(getattr(node, "orelse", []))
        may_jump = False
        for block in uncertain:
            may_jump |= yield from self._perhaps(self._block(block, scope), scope)
        return may_jump

    def _loop(self, target: ast.expr, items: list[Any], body: list[ast.stmt], scope: Environment) -> Walk:
        may_jump = False
        for each in items:
            self._assign(target, each, scope)
            try:
                iteration = self._block(body, scope)
                may_jump |= yield from self._perhaps(iteration, scope) if may_jump else iteration
            except _Jump as jump:
                if isinstance(jump.statement, ast.Break):
                    break
                if not isinstance(jump.statement, ast.Continue):
                    raise
        if may_jump:
            self._assign(target, UNKNOWN, scope)
        return may_jump

    def _perhaps(self, walk: Walk, scope: Environment) -> Walk:
        """Run code that may not run. Gives whether it may jump to somewhere that the program goes on from."""
        variables, paths = dict(scope.variables), {name: list(path) for name, path in self.process.paths.items()}
        lists = [
            (each, list(each)) for each in variables.values() if type(each) is list and not self.process.is_path(each)
        ]
        try:
            may_jump = yield from walk
        except _Jump as jump:
            may_jump = not isinstance(jump.statement, ast.Raise)
        scope.variables |= {name: UNKNOWN for name, old in variables.items() if scope.variables[name] != old}
        for items, old in lists:
            items[:] = old if items == old else [UNKNOWN]
        for name, path in self.process.paths.items():
            path[:] = either(paths.get(name) or list(self.process.first_path(name)), path)
        return bool(may_jump)

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Environment) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                top = alias.name.partition(".")[0]
                scope.variables[alias.asname or top] = _named(alias.name if alias.asname else top)
                continue
            origin = scope.module.absolute_name(node.module or "", node.level)
            if alias.name != "*":
                scope.variables[alias.asname or alias.name] = self._attribute(_named(origin), alias.name)
            elif editor := self._editor_of(origin):
                editor.advance()
                scope.variables |= {name: each for name, each in editor.variables.items() if name[0] != "_"}
            else:
                names = (*path_values.FUNCTIONS, "os.path", "sys.path", "sys.modules")
                own = [name.rpartition(".")[2] for name in names if name.rpartition(".")[0] == origin]
                scope.variables |= {name: self._attribute(Named(origin), name) for name in own}

    def _assign(self, target: ast.expr | None, value: Any, scope: Environment) -> None:
        match target:
            case ast.Name("__path__"):
                replace(self.process, self.process.path_of(scope.module.package or scope.module.name), value)
            case ast.Name(name):
                scope.variables[name] = value
            case ast.Attribute(_, "path" | "__path__"):
                if self.process.is_path(path := self._value(target, scope)):
                    replace(self.process, path, value)
            case ast.Subscript(owner, index):
                edit(self.process, self._value(owner, scope), "__setitem__", self._value(index, scope), value)
            case ast.Tuple(targets) | ast.List(targets):
                fits = isinstance(value, list | tuple) and len(value) == len(targets)
                for inner, each in zip(targets, value if fits else [UNKNOWN] * len(targets)):
                    self._assign(inner, each, scope)
            case ast.Starred(inner):
                self._assign(inner, UNKNOWN, scope)

    # Functions.

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Environment) -> None:
        text = "\n".join(scope.source.lines[node.lineno - 1 : node.end_lineno])
        named = (name for name in self._names_that_edit(scope) if name in text and name in _WORD.findall(text))
        edits = (scope.module.edits_paths and EDITS.search(text)) or any(named)
        function = scope.variables[node.name] = PathFunction(node, scope, edits)
        if edits and scope.outer is None:
            self.editors[node.name] = function
            self.module.project.editing.add(self.module)
        if node.decorator_list:
            self._call_blindly(function)

    def _names_that_edit(self, scope: Environment) -> Iterator[str]:
        yield from self._all_editors()
        for name, value in scope.variables.items():
            if (type(value) is PathFunction and value.edits) or (type(value) is list and self.process.is_path(value)):
                yield name

    def _call_blindly(self, function: Any) -> None:
        if _edits(function) and function not in self._blindly_called:
            self._blindly_called.add(function)
            names = parameter_names(function.node.args)
            call = self._call(function, [], dict.fromkeys(names, UNKNOWN), ())
            self._hurry(self._perhaps(call, function.scope))

    def _call(self, function: PathFunction, args: list[Any], named: dict[str, Any], calls: Moment) -> Walk:
        node, home = function.node, function.scope
        is_formula = not any(hasattr(statement, "body") for statement in node.body)
        if not (function.edits or is_formula):
            return UNKNOWN
        if len(calls) > limits.PATH_EDIT_CALLS or self._steps > limits.PATH_EDIT_STEPS:
            if function.edits:
                hide_all(self.process)
            return UNKNOWN
        self._called.add(function)
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        variables: dict[str, Any] = dict.fromkeys(parameter_names(node.args), UNKNOWN)
        variables |= {name: self._value(each, home) for name, each in zip(positional[::-1], node.args.defaults[::-1])}
        variables |= dict(zip(positional, args)) | named
        if node.args.vararg and node.args.vararg.arg not in named:
            variables[node.args.vararg.arg] = tuple(args[len(positional) :])
        try:
            yield from self._block(node.body, evolve(home, variables=variables, outer=home, calls=calls))
        except _Jump as jump:
            return jump.value if isinstance(jump.statement, ast.Return) else UNKNOWN
        finally:
            home.variables |= dict.fromkeys(bindings(node.body, False).globals, UNKNOWN)
        return UNKNOWN

    # Expressions.

    def _value(self, node: ast.expr, scope: Environment) -> Any:
        def value(inner: ast.expr | None) -> Any:
            return inner and self._value(inner, scope)

        match node:
            case ast.Constant(constant):
                return constant if is_known(constant) else UNKNOWN
            case ast.Name("__path__"):
                return self.process.path_of(scope.module.package or scope.module.name)
            case ast.Name(name):
                return scope.lookup(name)
            case ast.Attribute(owner, name):
                return self._attribute(value(owner), name)
            case ast.Subscript(owner, index):
                whole, key = value(owner), value(index)
                return Named(key) if whole == MODULES and type(key) is str else path_values.item(whole, key)
            case ast.Slice(lower, upper, step):
                return path_values.call(slice, value(lower), value(upper), value(step))
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return (list if isinstance(node, ast.List) else tuple)(self._values(items, scope))
            case ast.Dict(keys):
                return dict.fromkeys(key if type(key) is str else UNKNOWN for key in map(value, keys))
            case ast.JoinedStr(parts):
                return path_values.call(lambda *texts: "".join(map(str, texts)), *map(value, parts))
            case ast.FormattedValue(inner, -1 | 115, None):  # as it is, or with `!s`
                return value(inner)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return path_values.operate(type(op), value(left), value(right))
            case ast.UnaryOp(op, operand):
                return path_values.operate(type(op), value(operand))
            case ast.BoolOp(op, [first, *rest]) if is_known(result := value(first)):
                if bool(result) == isinstance(op, ast.Or) or not rest:
                    return result
                return value(ast.BoolOp(op, rest))
            case ast.BoolOp(_, [first]):
                return value(first)
            case ast.IfExp(test, body, orelse) if is_known(truth := value(test)):
                return value(body if truth else orelse)
            case (
                ast.ListComp(element, [clause])
                | ast.GeneratorExp(element, [clause])
                | ast.DictComp(element, _, [clause])
            ):
                return self._comprehension(
                    element, clause, Environment(scope.module, scope.source, {}, scope, scope.calls)
                )
            case ast.Call():
                return self._hurry(self._outermost(node, scope))
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.Call):
                self._hurry(self._perhaps(self._outermost(part, scope), scope))
        return UNKNOWN

    def _values(self, nodes: Sequence[ast.expr], scope: Environment) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += items_of(self._value(node.value, scope))
            else:
                values.append(self._value(node, scope))
        return values

    def _comprehension(self, element: ast.expr, clause: ast.comprehension, scope: Environment) -> list[Any]:
        made = []
        for each in items_of(self._value(clause.iter, scope)):
            self._assign(clause.target, each, scope)
            tests = self._values(clause.ifs, scope)
            if all(tests):
                result = self._value(element, scope)
                made.append(result if is_known(tests) else uncertain(as_entry(result)))
        return made

    def _outermost(self, node: ast.expr, scope: Environment) -> Walk:
        """An expression that is a whole statement's. If it is a call, the imports in the callee are waited for."""
        if not isinstance(node, ast.Call):
            return self._value(node, scope)
        args = self._values(node.args, scope)
        named = {keyword.arg or "": self._value(keyword.value, scope) for keyword in node.keywords}
        if isinstance(node.func, ast.Attribute):
            owner, name = self._value(node.func.value, scope), node.func.attr
            if name == "syspath_prepend" and args:  # of pytest's `monkeypatch`
                edit(self.process, self.process.path_of(TOP), "insert", 0, path_values.call(str, args[0]))
            if is_edit(owner, name):
                edit(self.process, owner, name, *(args or [named] * bool(named)))
                return UNKNOWN
            if not isinstance(owner, Named) and owner is not UNKNOWN:
                return path_values.call_method(owner, name, *args, **named)
            callee = self._attribute(owner, name)
        else:
            callee = self._value(node.func, scope)
        if isinstance(callee, PathFunction):
            return (yield from self._call(callee, args, named, scope.moment(node)))
        for each in (*args, *named.values()):
            self._call_blindly(each)
        return self._library_call(callee.dotted, args, named, scope) if isinstance(callee, Named) else UNKNOWN

    def _attribute(self, owner: Any, name: str) -> Any:
        if not isinstance(owner, Named):
            return path_values.attribute(owner, name)
        found = _named(f"{owner.dotted}.{name}")
        if found.dotted == "sys.path" or name == "__path__":
            self.saw_path |= name != "__path__"
            return self.process.path_of(owner.dotted if name == "__path__" else TOP)
        if found.dotted == "sys.argv" and self.module.name == "__main__":
            return [self.variables["__file__"], UNKNOWN]
        if (editor := self._editor_of(owner.dotted)) and found.dotted not in self.process.modules:
            if editor.module.values is not None:
                editor.advance()
            return editor.variables.get(name, found)
        return path_values.CONSTANTS.get(found.dotted, found)

    def _editor_of(self, name: str) -> PathEditor | None:
        return getattr(getattr(self.process.modules.get(name), "namespace", None), "editor", None)

    def _library_call(self, name: str, args: list[Any], named: dict[str, Any], scope: Environment) -> Any:
        process = self.process
        match name, args:
            case "builtins.__import__" | "importlib.import_module", [str(module)]:
                found = Elsewhere.UNKNOWN if module in process.modules else process.find(module)
                if isinstance(found, Location) and self.module.project.read(found.file).mentions("path"):
                    hide_all(process)  # the engine does not follow such an import
                return _named(module.partition(".")[0] if name.endswith("__") else module)
            case "inspect.getfile" | "inspect.getsourcefile", [Named("inspect.currentframe")]:
                return scope.lookup("__file__")
            case "inspect.currentframe", []:
                return Named(name)
            case "site.addsitedir", [folder, *_]:  # its `.pth` files may name more folders
                edit(process, process.path_of(TOP), "append", path_values.call(str, folder))
            case "pkgutil.extend_path", [path, str(package)]:
                return extended(process, path, package)
            case "pkg_resources.declare_namespace", [str(package)]:
                replace(process, process.path_of(package), extended(process, process.path_of(package), package))
            case "os.chdir", [folder]:
                entry = as_entry(path_values.call(str, folder))
                if isinstance(entry, str):
                    process.working = tuple(dict.fromkeys(start / entry for start in process.working))
            case _, [Named("sys.modules") | "sys.modules", entries] if name.endswith("patch.dict"):
                edit(process, MODULES, "update", entries)
            case _ if name in path_values.FUNCTIONS:
                return path_values.call(path_values.FUNCTIONS[name], *args, **named)
        return UNKNOWN


def _edits(value: Any) -> bool:
    return isinstance(value, PathFunction) and value.edits


def _named(dotted: str) -> Named:
    return Named(_OTHER_NAMES.get(dotted, dotted))
