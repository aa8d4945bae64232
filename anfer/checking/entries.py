"""A function named by its file, as the entry point of an analysis."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine
from anfer.analysis.frames import PathEnds
from anfer.analysis.lattice.functions import Closure, Partial
from anfer.analysis.lattice.values import ANY, Value
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.services.errors import diagnostics_of, keep_believed
from anfer.analysis.services.variables import load_slot
from anfer.checking.settings import settings_for
from anfer.frontend.annotations import Annotations
from anfer.frontend.live.objects import LiveWorld
from anfer.frontend.lowering.context import Surroundings
from anfer.frontend.lowering.functions import function_graph
from anfer.frontend.static.projects import Project, quietly
from anfer.frontend.static.unimported import SourceModule
from anfer.ir import core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant
from anfer.ir.source import Source
from anfer.jobs import working
from anfer.ops.python.objects.definitions import last_name
from anfer.plugins import Plugin, described_by
from anfer.runtime.entry_points import EntryPoint


def expression_of(name: str) -> ast.expr:
    try:
        return ast.parse(name, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise refusal("usage", f"{name!r} is neither a name nor an expression such as Net(3).forward") from None


@frozen
class FunctionInFile:
    """`name` may be dotted, or an expression such as `Net(3).forward`. The module has run as on import."""

    module: SourceModule
    name: str

    @staticmethod
    def read(path: Path, name: str, plugins: Iterable[Plugin] = (), only_types: bool = False) -> FunctionInFile:
        """With `only_types` no program will be written from it, so descriptions may stand for libraries' code."""
        if not path.is_file():
            raise refusal("usage", f"{path} is {'not a file' if path.exists() else 'not there'}")
        expression_of(name)
        described = described_by(plugins, follows_code=only_types)
        settings = settings_for(path)
        project = Project(settings.search_path, lenient=False, described=described, reads_data=settings.data)
        with working(), quietly():
            if problems := project.read(path).problems:
                raise AnferError(problems)
            return FunctionInFile(project.imported(path), name)

    @property
    def entry_point(self) -> EntryPoint:
        name = last_name(expression_of(self.name)) or "main"
        return EntryPoint(name, self.module.project, self.callee, LiveWorld())

    def callee(self, engine: Engine) -> Constant:
        module, (first, *rest) = self.module, self.name.split(".")
        module.project.inherit(engine)
        if not all(part.isidentifier() for part in (first, *rest)):
            return self._computed(engine)
        node = load_slot(engine, module.slot(first))
        if node is None:
            raise self._missing(first)
        try:
            for part in rest:
                node = drive(engine.apply(core.attribute, [node, engine.constant(part)]))
        except Fault as fault:
            raise refusal("usage", f"{module.file.path} has no {self.name}: {fault.message}") from None
        if node.type is ANY:
            raise self._unknown()
        return node  # type: ignore[return-value]

    def _computed(self, engine: Engine) -> Constant:
        """The expression is evaluated as the body of a function of the module, and so is part of the program."""
        source = Source(f"<{self.name}>", self.name)
        function = ast.Lambda(ast.arguments([], [], None, [], [], None, []), body := expression_of(self.name))
        graph = function_graph(ast.copy_location(function, body), Surroundings(self.module, source, False), {}).open()
        node = None
        with contextlib.suppress(PathEnds):
            node = drive(engine.call(Constant(graph, Closure(graph, ())), []))
        keep_believed(engine)
        if errors := [each for each in diagnostics_of(engine) if each.severity == "error"]:
            raise AnferError(errors)
        if node is None:
            raise refusal("usage", f"{self.name} always raises an exception")
        if node.type is ANY:
            raise self._unknown()
        return node  # type: ignore[return-value]

    def annotated_arguments(self) -> list[Value]:
        """The declared types of the positional parameters that have no default."""
        with working():
            function = self.callee(Engine(self.module.project)).type
        is_method = type(function) is Partial and function.method
        function = function.parts[0] if is_method else function
        modules = (self.module, *self.module.imports) if type(function) is Closure else ()
        home = next((each for each in modules if function.graph.span in each.functions), None)  # type: ignore[attr-defined]
        if home is None:
            return []
        args = home.functions[function.graph.span][1].args  # type: ignore[attr-defined]
        positional = [*args.posonlyargs, *args.args]
        required = positional[is_method : len(positional) - len(args.defaults)]
        if bare := [arg.arg for arg in required if arg.annotation is None]:
            raise refusal("usage", f"give a type such as 'f32[B, 3]' for each argument: {bare[0]} has no annotation")
        annotations = Annotations(home.file)
        return [annotations.value(arg.annotation) for arg in required]

    def _missing(self, name: str) -> AnferError:
        from difflib import get_close_matches

        path = self.module.file.path
        if name in self.module.counts:
            return self._errors() or refusal("usage", f"{path} does not define {name} when it is imported")
        close = get_close_matches(name, list(self.module.counts), 1)
        return refusal("usage", f"{path} has no {name}" + (f"; did you mean {close[0]}?" if close else ""))

    def _unknown(self) -> AnferError:
        cause = "it comes from a decorator, a base class or a library that anfer does not model, or it is rebound"
        return self._errors() or refusal("usage", f"{self.module.file.path} does not tell what {self.name} is: {cause}")

    def _errors(self) -> AnferError | None:
        return AnferError(self.module.errors) if self.module.errors else None
