"""Checking one file: its top level as a script, then each function that this did not call."""

import contextlib
import functools
import gc
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

from attrs import Factory, define, evolve

from anfer import disk, limits
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Cause, Finding, Restart
from anfer.analysis.lattice.facts import DomainError
from anfer.analysis.lattice.values import ANY, FLOAT, Value, members
from anfer.analysis.policies import Domains
from anfer.analysis.services.errors import without_echoes
from anfer.checking.cache import note_plugins
from anfer.checking.expectations import expected_to_raise, is_among
from anfer.checking.folding import folded, in_order_of_running
from anfer.checking.ignores import is_ignored
from anfer.checking.losses import Coverage
from anfer.checking.observing import Observer, OutOfTime
from anfer.checking.receivers import Examined, Receivers, Trial
from anfer.checking.reports import FileReport, Place
from anfer.checking.settings import Settings
from anfer.checking.uncalled import UnknownCodeInFunctions, examine, parameter_types, wrong_results
from anfer.frontend.annotations import Annotations
from anfer.frontend.lowering.scopes import FunctionNode
from anfer.frontend.static.command_lines import CommandLine, Setting
from anfer.frontend.static.files import read_text, start_of
from anfer.frontend.static.launches import Launch, Neighbours, launches
from anfer.frontend.static.policies import engine_for, has_shape
from anfer.frontend.static.preludes import run_prelude
from anfer.frontend.static.projects import Project, quietly
from anfer.frontend.static.unimported import SourceModule
from anfer.ir.errors import AnferError, Diagnostic
from anfer.ir.graph import Graph
from anfer.ir.source import Span
from anfer.jobs import working
from anfer.plugins import PluginError, described_by

Reach = tuple[tuple[Path, ...], bool]  # more folders to import from, and whether data files are read
Tracer = Callable[[Engine], None]  # has an engine record the causes of its losses
_OF_THE_TEXT = ("read", "syntax")  # errors that do not depend on how a file is run


def checker(files: Sequence[Path], given: Settings, verbose: bool) -> Callable[[Path, Reach], FileReport]:
    """Files with the same reach share the modules that they import."""
    described, neighbours = described_by(given.plugins), Neighbours(files)
    project = functools.cache(lambda folders, data: Project(folders, described, domains=given.domains, reads_data=data))
    trace = None
    if verbose:
        from anfer.checking.coverage import cause_tracer

        trace = cause_tracer()

    def check(file: Path, reach: Reach) -> FileReport:
        if file.suffix == ".ir":
            return check_text_ir(file, given.domains)
        if project.cache_info().currsize:  # what the last file left is quickest to scan now, while it is in the cache
            gc.collect(0)
        return check_file(project(*reach), file, neighbours, trace)

    def recorded(file: Path, reach: Reach) -> FileReport:
        with disk.recording() as recording:
            report = check(file, reach)
            note_plugins(given.plugins)
        return evolve(report, reads=frozenset(recording.reads()))

    return recorded if given.cache else check


def check_file(project: Project, path: Path, neighbours: Neighbours, trace: Tracer | None = None) -> FileReport:
    """A file with errors may be meant to run in another way, so the way that suits it best is the one reported."""
    with working(is_transient=True), quietly():
        deadline, reports = time.monotonic() + limits.FILE_SECONDS, list[FileReport]()
        for launch in launches(project.read(path), project.folders, neighbours):
            if reports and time.monotonic() > deadline:
                break
            if best := min(reports, key=_misfit, default=None):  # a way that mends none of its errors is no better
                trial = _check_launched(project, path, launch, neighbours, deadline, trace, only=best.suspects)
                if trial is None or _misfit(trial) >= _misfit(best):
                    continue
            report = _check_launched(project, path, launch, neighbours, deadline, trace)
            if reports and time.monotonic() > deadline:
                break
            reports += [report] if report else []
            if not (report is None or any(_misfit(report))):
                break
        project.finish()
        return min(reports, key=_misfit)


def _misfit(report: FileReport) -> tuple[int, int]:
    """Missing names are the surest sign of the wrong way to run a file, and may hide its other errors."""
    codes = [each.code for each in report.diagnostics if each.severity == "error" and each.code not in _OF_THE_TEXT]
    return sum(code in ("import", "name", "attribute") for code in codes), len(codes)


def _check_launched(
    project: Project,
    path: Path,
    launch: Launch,
    neighbours: Neighbours,
    deadline: float,
    trace: Tracer | None,
    only: frozenset[Place] | None = None,
) -> FileReport | None:
    """None if the launch's host does not import the file after all."""

    def run(settings: tuple[Setting, ...] | None, functions: frozenset[Place] | None) -> _Check | None:
        while True:
            is_imported = _launch(project, path, launch, CommandLine(settings), deadline, trace)
            check = _Check(project.script(path), deadline, functions, trace).run(neighbours) if is_imported else None
            if not project.is_stale:
                return check

    if (first := run((), only)) is None:
        return None
    checks = [first]
    if first.line.options:
        from anfer.checking.options import other_command_lines, sets_arguments

        files = [each.file for each in (first.module, *sorted(first.module.imports, key=lambda each: each.name))]
        if sets_arguments(files):
            checks = []
        lines = [check.line for check in checks]
        for settings in other_command_lines(lines, files):
            if sum(len(each.nodes) for check in checks for each in check.observers) > limits.COMMAND_LINE_STEPS:
                break
            if check := run(settings, frozenset(first.parsers)):
                checks.append(check)
                lines.append(check.line)
        has_checked_the_rest = checks and first.parsers
        checks += filter(None, [run(None, frozenset(first.parsers) if has_checked_the_rest else only)])
    return _report(path, checks or [first])


def _report(path: Path, checks: Sequence["_Check"]) -> FileReport:
    """The checks are of one file, under different command lines."""
    found = folded(diagnostic for check in checks for diagnostic in check.found if not is_ignored(diagnostic))
    module, coverage = checks[0].module, Coverage()
    if checks[0].trace:
        from anfer.checking.coverage import coverage_of

        runs = [observer.nodes[start:end] for check in checks for observer, start, end in check.runs]
        engines = [observer.engine for check in checks for observer in check.observers]
        coverage = coverage_of({part.source for part in module.file.parts}, runs, engines)
    suspects = frozenset(place for check in checks for place in check.suspects)
    return FileReport(path, module.lines, found, coverage, suspects=suspects)


def _launch(
    project: Project, path: Path, launch: Launch, line: CommandLine, deadline: float, trace: Tracer | None
) -> bool:
    """Run what comes before the file. False if that is a host which does not import it."""
    project.start(path, launch)
    project.process.command_line = line
    project.loader.watch = trace
    host = project.script(launch.host) if launch.host else None

    def prelude() -> None:
        earlier = [project.script(each, each.stem) for each in launch.conftests]
        for module in (*earlier, *([project.importer_of(launch.package)] if launch.package else [])):
            _Check(module, deadline).top_level()

    with contextlib.suppress(OutOfTime):  # the file's own check then says so
        if launch.conftests or launch.package:
            run_prelude(project, launch, prelude)
        if host:
            _Check(host, deadline).top_level()
    return not host or any(each.file is project.read(path) for each in host.imports)


def check_text_ir(path: Path, domains: Domains) -> FileReport:
    from anfer.runtime.compiling import parse_ir
    from anfer.runtime.inference import infer

    try:
        text = read_text(path)
        return FileReport(path, text.count("\n"), infer(parse_ir(text, str(path)), domains=domains).diagnostics)
    except AnferError as error:
        return FileReport(path, 0, error.diagnostics)


def our_fault(cause: str, span: Span) -> Diagnostic:
    return Diagnostic("internal", f"anfer failed here, and skipped this code: {cause}", span, "warning")


@define(eq=False, repr=False)
class _Check:
    module: SourceModule
    deadline: float
    only: frozenset[Place] | None = None  # the functions to check, if not all
    trace: Tracer | None = None
    suspects: set[Place] = Factory(set)
    found: list[Diagnostic] = Factory(list)
    observers: list[Observer] = Factory(list)
    runs: list[tuple[Observer, int, int]] = Factory(list)  # where the nodes of each analysis are
    called: set[Graph] = Factory(set)
    given_up: set[Graph] = Factory(set)
    parsers: set[Place] = Factory(set)  # the functions that parse the command line
    line: CommandLine = Factory(lambda self: self.module.project.process.command_line, takes_self=True)
    engine: Engine | None = None

    def run(self, neighbours: Neighbours) -> Self:
        module = self.module
        self.found += module.file.problems
        try:
            self.top_level()
            # A function that nothing calls may be there for other options than those which the globals now hold.
            if self.line.settings is None or not self.line.options:
                self.functions(neighbours)
        except OutOfTime:
            message = f"the rest of the file was not checked, after {limits.FILE_SECONDS} seconds"
            self.found.append(Diagnostic("limit", message, start_of(module.file.path), "warning"))
        for observer in self.observers:
            self.found += observer.diagnostics()
        imports = sorted(module.imports, key=lambda each: (len(each.imports), each.name))
        running = [error for each in (*imports, module) for error in in_order_of_running(each.errors)]
        self.found[:0] = running
        if self.line.settings:
            note = f"with {self.line} on the command line"
            self.found = [evolve(each, notes=(*each.notes, note)) for each in self.found]
        return self

    def observer(self, foreign: bool) -> Observer:
        self.observers.append(Observer({part.source for part in self.module.file.parts}, self.deadline, foreign))
        return self.observers[-1]

    def attach(self, observer: Observer, engine: Engine) -> None:
        observer.attach(engine)
        if self.trace:
            self.trace(engine)

    def top_level(self) -> None:
        module, observer = self.module, self.observer(foreign=False)
        try:
            engine = module.project.run(module, functools.partial(self.attach, observer))
        except OutOfTime:
            raise
        except Exception as error:  # a fault of ours costs this piece of code only
            self.contain(error, observer)
        else:
            summaries = (summary for variants in engine.summaries.values() for summary in variants)
            self.called = {summary.typed.origin for summary in summaries if not summary.foreign}
        self.runs.append((observer, 0, len(observer.nodes)))
        self.found += map(_skipped, module.skipped)

    def contain(self, error: Exception, observer: Observer) -> None:
        if isinstance(error, PluginError | DomainError):
            raise error
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno})"
        span = observer.engine.span if observer.engine.span.line else start_of(self.module.file.path)
        too_deep = Diagnostic("limit", "code that is nested too deeply was skipped", span, "warning")
        self.found.append(too_deep if isinstance(error, RecursionError) else our_fault(cause, span))

    def functions(self, neighbours: Neighbours) -> None:
        receivers = Receivers(self.module, Annotations(self.module.file), neighbours, self.examine)
        suspects = [each for each in self.definitions() if self.function(*each, receivers, confirm=False)]
        self.suspects = {_place(graph) for graph, _ in suspects}
        # A later function may have shown that a global or a class attribute changes, so errors are confirmed last.
        self.engine, receivers = None, evolve(receivers)
        expected = expected_to_raise(self.module.file) if suspects else set()
        for graph, node in suspects:
            if not is_among(node, expected):
                self.found += self.function(graph, node, receivers, confirm=True)

    def definitions(self) -> Iterator[tuple[Graph, FunctionNode]]:
        """Lowering a function adds those that are nested in it."""
        done: set[Span] = set()
        while fresh := [span for span in self.module.functions if span not in done]:
            done.update(fresh)
            yield from (self.module.functions[span] for span in fresh)

    def function(self, graph: Graph, node: FunctionNode, receivers: Receivers, confirm: bool) -> list[Diagnostic]:
        parameters = parameter_types(graph, node, receivers.annotations)
        declared = receivers.annotations.value(getattr(node, "returns", None))
        is_called = graph in self.called or (graph.captures > 0 and graph.name in ("<lambda>", "generate"))
        if is_called and not has_shape(declared):
            return []
        try:
            graph.open()
        except AnferError:
            return []
        if self.only is not None and _place(graph) not in self.only:
            return []
        questions = self.line.questions
        trial = Trial() if is_called else receivers.trial(graph, node, parameters, confirm)
        found = list(trial.errors)
        if not (trial.is_whole and declared is ANY) and (examined := self.examine(graph, parameters)):
            engine, frame = examined
            if declared is not ANY and not graph.generator:
                found += wrong_results(engine, frame, parameters, declared)
            found += [] if is_called else self._confirmed(graph, parameters, without_echoes(frame.findings))
        if self.line.questions > questions:
            self.parsers.add(_place(graph))
        return found

    def _confirmed(self, graph: Graph, parameters: Sequence[Value], findings: Sequence[Finding]) -> list[Diagnostic]:
        """The annotation `float` also admits an `int`, and is often written for an array or a list of numbers."""
        doubted = [each for each in findings if each.cause is Cause.VALUE and each.exception]
        loose = [ANY if FLOAT in members(each) else each for each in parameters]
        if doubted and loose != list(parameters):
            again = self.examine(graph, loose)
            places = {each.diagnostic.span for each in again[1].findings} if again else set()
            findings = [each for each in findings if each not in doubted or each.diagnostic.span in places]
        return [each.diagnostic for each in findings]

    def examine(self, graph: Graph, parameters: Sequence[Value]) -> Examined | None:
        """None if it was given up."""
        while graph not in self.given_up:
            if self.engine is None:
                self.engine = engine_for(UnknownCodeInFunctions(self.module), foreign=True)
                self.attach(self.observer(foreign=True), self.engine)
            engine, self.engine = self.engine, None  # it is put back unless it is left in the middle of something
            observer = self.observers[-1]
            start, observer.deadline = (
                len(observer.nodes),
                min(self.deadline, time.monotonic() + limits.FUNCTION_SECONDS),
            )
            try:
                frame = examine(engine, graph, parameters)
            except Restart:
                continue
            except OutOfTime:
                if time.monotonic() > self.deadline:
                    raise
                message = f"the rest of {graph.name} was not checked, after {limits.FUNCTION_SECONDS} seconds"
                self.found.append(Diagnostic("limit", message, graph.span, "warning"))
            except Exception as error:
                self.contain(error, observer)
            else:
                self.engine = engine
                self.runs.append((observer, start, len(observer.nodes)))
                return engine, frame
            self.given_up.add(graph)
        return None


def _place(graph: Graph) -> Place:
    return graph.span.source.cell, graph.span.line, graph.span.offset


def _skipped(problem: Diagnostic) -> Diagnostic:
    return Diagnostic(problem.code, f"{problem.message}, so this statement was skipped", problem.span, "note")
