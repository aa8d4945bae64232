"""A module that is read from source, as a namespace. The engine runs its top level; Python never does."""

from __future__ import annotations

import ast
import builtins
import functools
import importlib.util
import os
import re
import typing
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from attrs import Factory, define

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.values import (
    ANY,
    STR,
    UNBOUND,
    Const,
    Items,
    NamespaceValue,
    Ref,
    Value,
    concrete,
    is_constant,
)
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.variables import read_slot, write_slot
from anfer.frontend.lowering.context import Surroundings
from anfer.frontend.lowering.dynamic_imports import BINDS_IN_MAIN, imports_by_name, runs_string_in_main
from anfer.frontend.lowering.functions import module_graph
from anfer.frontend.lowering.scopes import FunctionNode, bindings
from anfer.frontend.modules import Module
from anfer.frontend.static.clues import Clues, word
from anfer.frontend.static.files import File, Part
from anfer.frontend.static.locating import Elsewhere, Location, library
from anfer.frontend.static.patches import unfollowed_patches
from anfer.frontend.static.path_interpreter import EDITS, Moment, PathEditor
from anfer.frontend.static.presumptions import mark_presumptions
from anfer.ir import core
from anfer.ir.errors import AnferError, Diagnostic
from anfer.ir.graph import Constant, Graph, Imported, Node, link_users
from anfer.ir.primitive import Primitive
from anfer.ir.source import Source, Span
from anfer.ops.python.library import MISSING, fixed_attribute, library_value

if TYPE_CHECKING:
    from anfer.frontend.static.projects import Project

_GLOBAL = re.compile(word("global") + r"[ \t]+((?:[\w \t,]|\\\n)+)")
_DOTTED_IMPORT = re.compile(r"import (\w+)\.")
_REFLECTION = frozenset({"eval", "exec", "globals", "locals", "vars"})
_BINDS_BY_NAME = Clues(
    *(rf"{word('exec')}\(", rf"{word('globals')}\(\)", rf"{word('locals')}\(\)(?:\[|\.update)"),
    *(rf"{word('vars')}\(\)", rf"{word('sys')}\.modules\["),
)
# A callee that gets `__name__` may define things in the module.
_GIVES_ITS_NAME = re.compile(r"__name__(?:,|\b(?:(?<=,__name__)|(?<=, __name__)))")
# The builtins that libraries' star imports are known to replace.
OFTEN_REPLACED = frozenset({"abs", "all", "any", "bool", "divmod", "max", "min", "open", "pow", "round", "sum"})
_LOADED = "sys.modules"  # an entry of it counts as patched if a library's name leads to something else


@define(eq=False, repr=False, kw_only=True)
class SourceModule(Module):
    project: Project
    file: File
    lines: int
    location: Location
    package: str
    is_script: bool = False  # nothing imports it
    editor: PathEditor = Factory(PathEditor, takes_self=True)
    edits_paths: bool = False  # its text speaks of `sys.path` or its like
    patches: list[str] = Factory(list)  # what it may patch in ways that the engine does not follow
    needs: dict[str, Value] = Factory(dict)  # the modules that its top level imports, directly or not
    libraries: dict[str, ModuleType] = Factory(dict)  # those of `origins` that lowering takes for the real ones
    runner: Machine | None = None  # the engine that is running its top level
    values: dict[str, Value] | None = None  # what the top level left, once it has run
    errors: list[Diagnostic] = Factory(list)  # what it found
    skipped: list[Diagnostic] = Factory(list)  # statements that cannot be lowered
    imports: set[SourceModule] = Factory(set)  # directly or not
    escape_steps: int = 0  # spent on functions that unknown code was given
    is_large: bool = False  # its imports have more than `limits.FOLLOWED_LINES` lines
    functions: dict[Span, tuple[Graph, FunctionNode]] = Factory(dict)  # those whose definitions have been lowered
    counts: dict[str, int] = Factory(dict)  # how often the top level binds each name
    rebound: set[str] = Factory(set)  # declared `global` somewhere, or patched
    origins: dict[str, Imported] = Factory(dict)  # names that only ever mean one absolute import
    with_submodules: set[str] = Factory(set)  # names that `import a.b` binds somewhere
    resolved: set[tuple[str, str]] = Factory(set)  # the libraries' attributes that it took for unpatched
    names_read: set[str] = Factory(set)  # of the variables, in any namespace, that its top level looked at
    starred: list[Value] = Factory(list)  # the modules of the star imports that have run
    has_stars: bool = False
    binds_unseen: bool = False  # through `exec`, `globals()` or a notebook's magic
    has_plugins: bool = False  # it or an import has loaded modules by name, which may have changed any others

    def prepare(self) -> Graph:
        """Find how each name is bound, and lower the top level."""
        file, statements = self.file, [statement for part in self.file.parts for statement in part.tree.body]
        self.counts = bindings(statements, file.mentions(":=")).counts
        self.has_stars = bool(self.counts.pop("*", 0))
        texts = [part.source.text for part in file.parts]
        self.rebound |= self.project.unfixed.get(self.name, set())
        self.rebound |= {n for text in texts for names in _GLOBAL.findall(text) for n in re.findall(r"\w+", names)}
        imported = Counter(pair for statement in statements for pair in _imported_names(statement))
        self.origins = {
            name: origin
            for (name, origin), count in imported.items()
            if count == self.counts.get(name) and name not in self.rebound
        }
        self.with_submodules = {name for text in texts for name in _DOTTED_IMPORT.findall(text)}
        self.libraries = {name: real for each in self.origins.values() if (real := self._library(name := each.module))}
        self.edits_paths, self.patches = any(map(EDITS.search, texts)), unfollowed_patches(file)
        for name in [*(n for n, count in self.counts.items() if count > 1 and n not in self.origins), *self.rebound]:
            self.slot(name).volatile = True
        is_profiled = file.mentions(".run(") and any(re.search(BINDS_IN_MAIN, text) for text in texts)
        self.binds_unseen = file.hides_code or is_profiled or any(map(_BINDS_BY_NAME.search, texts))
        open_ended = self.location.is_guess or "__getattr__" in self.counts or any(map(_GIVES_ITS_NAME.search, texts))
        self.complete = bool(file.parts) and not (self.binds_unseen or open_ended or file.mentions("global_enum"))
        if self.binds_unseen:
            self._give_up(n for n in bindings([s for s in statements if not _defines(s)], False).counts)
        self.body = module_graph(ast.Module([], []), self._around(file.parts[0])) if file.parts else Graph()
        graphs = [self._lower(part) for part in file.parts]
        for graph in reversed(graphs):
            ends = graph.exit.primitive is not core.return_  # a cell may raise, and then the next is still run by hand
            self.body.body[:0] = graph.body if ends and graph is graphs[-1] else graph.body[:-1]
        link_users(self.body)
        if self._presumes_sizes:
            mark_presumptions(self.body)
        return self.body

    @property
    def takes_stand_ins(self) -> bool:
        return self.project.lenient

    def _around(self, part: Part) -> Surroundings:
        return Surroundings(self, part.source, ":=" in part.source.text)

    def _lower(self, part: Part) -> Graph:
        """A statement that cannot be lowered is left out, and nothing is known of the variables that it mentions."""
        statements = list(part.tree.body)
        while True:
            try:
                return module_graph(ast.Module(statements, []), self._around(part))
            except AnferError as error:
                problem = error.diagnostics[0]
                left_out = next(each for each in statements if (each.end_lineno or 0) >= problem.line)
                statements.remove(left_out)
                self.skipped.append(problem)
                self._give_up(node.id for node in ast.walk(left_out) if isinstance(node, ast.Name))
                self._give_up(bindings([left_out], True).counts)

    def _give_up(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.counts and name not in self.origins:
                self.slot(name).volatile = self.slot(name).clobbered = True

    def runs_unseen(self, call: ast.Call) -> bool | None:
        if not self.project.lenient:
            return None
        if imports_by_name(call, lambda name: isinstance(self.project.process.find(name), Location)):
            return False
        return runs_string_in_main(call) or None

    def defines(self, graph: Graph, node: Any) -> None:
        self.functions[graph.span] = graph, node
        if self._presumes_sizes and (lower := graph.lower):
            graph.lower = functools.partial(_lower_with_marks, lower, graph)

    @property
    def _presumes_sizes(self) -> bool:
        """A wrong guess costs `check` at most an error, but would make a program wrong."""
        return self.project.lenient and "numpy" in self.libraries

    def exports(self, graph: Graph) -> bool:
        """Whether importing the function's name gives what its only decorator made of it."""
        node = self.functions[graph.span][1] if graph.span in self.functions else None
        at_top = isinstance(node, ast.FunctionDef) and not node.col_offset and len(node.decorator_list) <= 1
        return at_top and self.counts.get(graph.name) == 1 and graph.name not in self.rebound

    @property
    def uses_arrays(self) -> bool:
        """Whether it, or a module that it imports, names a library that makes arrays."""
        return any(each.file.names_array_library for each in (self, *self.imports))

    def is_distant(self, source: Source) -> bool:
        """Whether this is another file of a large project."""
        return self.is_large and source.path in self.project.files.shown_paths and source.path != str(self.file.path)

    def _is_fixed(self, module: str, name: str) -> bool:
        if is_fixed := self.project.is_fixed(module, name):
            self.resolved.add((module, name))
        return is_fixed

    def _library(self, name: str) -> ModuleType | None:
        top, project = name.partition(".")[0], self.project
        if not (real := library(name)) or not self._is_fixed(_LOADED, name):
            return None
        return real if project.process.find(top) is Elsewhere.LIBRARIES else None

    def fixed(self, name: str) -> Any:
        if origin := self.origins.get(name):
            module = self.libraries.get(origin.module)
            return MISSING if module is None else self.member(module, origin.name) if origin.name else module
        may_be_starred = self.has_stars and name != "super"  # only lowering can give `super()` its arguments
        return MISSING if may_be_starred or name in self.counts or name in self.rebound else self._builtin(name)

    def member(self, library: ModuleType, name: str) -> Any:
        project, module = self.project, library.__name__
        is_real = self._is_fixed(module, name) and not project.described.override(module, name)
        return super().member(library, name) if is_real else MISSING

    def variable(self, name: str) -> Slot:
        may_be_own = self.has_stars or not self.complete or name in self.counts or name in self.rebound
        if may_be_own or self._is_fixed("builtins", name):
            return self.slot(name)
        return self.project.library(builtins).slot(name)

    def _builtin(self, name: str) -> Any:
        if name.startswith("__") or (name in _REFLECTION and self.project.lenient):
            return MISSING
        if not self._is_fixed("builtins", name):
            return MISSING
        if self.binds_unseen and name in OFTEN_REPLACED:
            return MISSING
        if name == "open" and self.file.names_array_library and (described := self.project.described).follows_code:
            return described.member("io.open") or open
        return typing.reveal_type if name == "reveal_type" else getattr(builtins, name, MISSING)

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        value = self._initial_value(machine_of(context), name)
        return None if value is None else Constant(self.stand_in(name, value), value, name)

    def _initial_value(self, machine: Machine, name: str) -> Value | None:
        described = self.project.described.named.get(f"{self.name}.{name}")
        if self.values is not None and isinstance(described, Primitive):
            return library_value(described)
        if self.values is not None and name in self.values:
            return ANY if machine.building and self.slot(name).volatile else self.values[name]
        is_own, inner = name in self.counts or name in self.rebound, f"{self.package}.{name}"
        if self.values is None and machine is not self.runner and (is_own or self.has_stars):
            return ANY  # a circular import, which sees the module half made
        if (starred := self._from_stars(machine, name)) is not None:
            return starred
        if self.location.folders and not name.endswith("__") and self.project.process.may_have(self.name, name):
            return self.project.loader.load(machine, inner, self)
        if name == "__name__":
            return Const(self.name)
        if self.project.patched(builtins, name) or (hasattr(builtins, name) and not self._is_fixed("builtins", name)):
            return ANY
        if (is_own or self.has_stars) and (real := self._builtin(name)) is not MISSING:
            return library_value(real)
        if name == "__file__" and self.project.described.follows_code and self.file.path.suffix == ".py":
            return Const(os.path.abspath(self.file.path))  # no program is written, which might be moved
        if name.startswith("__") and name.endswith("__"):
            return STR if name == "__file__" else ANY
        return ANY if name in _REFLECTION or self.file.is_given(name) else None

    def stand_in(self, name: str, value: Value) -> Any:
        if type(value) is NamespaceValue:
            if value.namespace.real is core.UNNAMED:
                value.namespace.real = Imported(self.name, name)
            return value.namespace.real
        if is_constant(value):
            return concrete(value)
        if not value.parts and (code := getattr(value, "graph", None) or getattr(value, "primitive", None)):
            return code
        is_plain = name in self.origins and name not in self.with_submodules
        return self.origins[name] if is_plain else Imported(self.name, name)

    def names(self) -> Iterable[str]:
        return list(self.counts)

    # Imports.

    def absolute_name(self, name: str, level: int) -> str:
        return importlib.util.resolve_name("." * level + name, self._anchor(level)[1])

    def _anchor(self, level: int) -> tuple[Path | None, str]:
        """The package that a relative import starts from. Folders without `__init__.py` are packages too, when it
        reaches them, and then the folder that holds the outermost one is given as well."""
        package, depth = self.package, self.package.count(".") + bool(self.package)
        if level <= depth:
            return None, package
        folders = Path(os.path.abspath(self.file.path)).parents
        names = [folder.name.replace(".", "_") or "_" for folder in folders[:level]]
        return folders[min(level, len(folders) - 1)], ".".join([*["_"] * (level - len(names)), *names[::-1]])

    def import_module(self, context: RuleContext, name: str, level: int) -> Node:
        machine = machine_of(context)
        machine.may_raise_here()
        project, root, name = self.project, self._anchor(level)[0], self.absolute_name(name, level)
        if project.running and (editor := project.running[-1].editor).may_edit():
            editor.advance(_moment(machine))
        value = project.loader.load(machine, name, self, root)
        if name in self.libraries and value is not Const(self.libraries[name]):
            project.unfix(_LOADED, name)
        self.apply_patches(machine, name)
        for dotted in sorted(dotted for each in self.imports for dotted in each.patches) if self.is_script else ():
            if dotted.startswith("__main__."):  # what it imports gives it names, or rebinds them
                self.complete = False
                project.patch_blindly(machine, NamespaceValue(self), dotted.split(".")[1])
        return Constant(value.value if type(value) is Const else Imported(name), value)

    def apply_patches(self, machine: Machine, imported: str = "") -> None:
        """What the module may patch unseen is unknown from its start, or else from the import of the patched module."""
        for dotted in self.patches:
            level = len(dotted) - len(dotted.lstrip("."))
            parts = self.absolute_name(dotted[level:], level).split(".")
            for count in reversed(range(1, len(parts))):
                name = ".".join(parts[:count])
                module = self.project.process.modules.get(name) if imported else (real := library(name)) and Const(real)
                if module and (
                    not imported or (type(module) is NamespaceValue and parts[0] == imported.partition(".")[0])
                ):
                    self.project.patch_blindly(machine, module, parts[count])
                    break

    def finish_edits(self) -> None:
        """Make the edits of `sys.path` and its like that come after the last import."""
        if self.editor.may_edit():
            self.editor.advance()
            if self.is_script:
                self.editor.allow_any_call()

    def import_all(self, context: RuleContext, module: Value) -> None:
        """Names are looked up in the module when they are needed, unless this module already has them."""
        machine = machine_of(context)
        is_certain = not (machine.undecided_depth or machine.frame.guarded)
        described = [module] if is_certain and _is_described(module) else []
        if not is_certain or self._exports(module) is None:
            module, self.complete = ANY, False
        elif (home := getattr(module, "namespace", None)) and home.location.is_guess:  # the real one may have more
            self.starred, self.complete = [*self.starred, ANY], False
        self.starred += [module, *described]  # a library has more names than its description
        taken = {slot.name for slot in machine.bound if slot.namespace is self} | self.counts.keys()
        for name in sorted(taken - self.origins.keys()):
            slot, value = self.slot(name), cast(Value | None, None)
            if module is ANY:
                data = (
                    slot in machine.bound
                    and not (old := read_slot(machine, slot)).holds_references
                    and old is not UNBOUND
                )
                value = ANY if data and name != "__name__" and not hasattr(builtins, name) else None
            else:
                value = self._exported(machine, module, name)
            if value is not None and (slot in machine.bound and value is not read_slot(machine, slot)):
                write_slot(machine, slot, value)
            elif value is not None and name in self.counts:
                slot.volatile = True

    def _from_stars(self, machine: Machine, name: str) -> Value | None:
        for module in reversed(self.starred):
            if module is ANY:
                if name in OFTEN_REPLACED or not (hasattr(builtins, name) or name.startswith("__")):
                    return ANY
            elif type(module) is NamespaceValue and _is_described(module):
                if self.project.described.member(f"{module.namespace.name}.{name}") is not None:
                    return read_slot(machine, module.namespace.slot(name))
            elif (value := self._exported(machine, module, name)) is not None:
                return value
        return None

    def _exports(self, module: Value) -> Any:
        """The names in `__all__`, or True for every public name, or None if that is not known."""
        if type(module) is Const:
            return getattr(module.value, "__all__", True)
        source = module.namespace if type(module) is NamespaceValue else None
        if not isinstance(source, SourceModule) or source.values is None:
            return None
        if "__all__" not in source.counts:
            return True if source.complete or source.location.is_guess else None
        listed = source.values.get("__all__", ANY)
        listed = self.project.objects[listed] if type(listed) is Ref else listed
        known = type(listed) is Items and all(type(item) is Const for item in listed.items)
        return [concrete(item) for item in listed.parts] if known else None

    def _exported(self, machine: Machine, module: Value, name: str) -> Value | None:
        exports = self._exports(module)
        if exports is None:
            return ANY
        if name.startswith("_") if exports is True else name not in exports:
            return None
        if type(module) is Const:
            if patched := self.project.patched(module.value, name):
                return ANY if patched.volatile else read_slot(machine, patched)
            real = fixed_attribute(module.value, name)
            return library_value(real) if real is not MISSING else ANY if hasattr(module.value, name) else None
        source: SourceModule = module.namespace  # type: ignore[attr-defined]
        if name in source.counts or source.slot(name).volatile or exports is not True:
            return ANY if (value := read_slot(machine, source.slot(name))) is UNBOUND else value
        return source._from_stars(machine, name)


def _lower_with_marks(lower: Callable[[], None], graph: Graph) -> None:
    lower()
    mark_presumptions(graph)


def _is_described(module: Value) -> bool:
    return type(module) is NamespaceValue and not isinstance(module.namespace, SourceModule)


def _imported_names(statement: ast.stmt) -> Iterator[tuple[str, Imported]]:
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            name = alias.asname or alias.name.partition(".")[0]
            yield name, Imported(alias.name if alias.asname else name)
    elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
        yield from ((alias.asname or alias.name, Imported(statement.module, alias.name)) for alias in statement.names)


def _defines(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _moment(machine: Machine) -> Moment:
    spans, frame = [machine.span], machine.frame
    while frame.caller is not None:
        spans, frame = [frame.call, *spans], frame.caller
    return tuple((span.source.cell or 0, span.end_line, span.end_offset) for span in spans if span.line)
