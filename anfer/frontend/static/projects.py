"""The user's modules, each run once by an engine of its own, and what they leave for those that import them."""

from __future__ import annotations

import ast
import builtins
import itertools
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.driver import drive, until_settled
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Frame, RestartState
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.heap.store import Cells, Store, Watchpoint, rename
from anfer.analysis.lattice.facts import without_array_facts
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, NEVER, UNBOUND, Const, NamespaceValue, Ref, Value, members
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.policies import Domains
from anfer.analysis.services.errors import diagnostics_of, keep_believed
from anfer.analysis.services.variables import first_value
from anfer.frontend import sealed
from anfer.frontend.integers import confirm_small_integers
from anfer.frontend.static.files import File, ParsedFiles, Part
from anfer.frontend.static.launches import Launch, direct_launches
from anfer.frontend.static.layouts import Layout
from anfer.frontend.static.loading import Loader, source_of
from anfer.frontend.static.locating import Location, package_of
from anfer.frontend.static.patches import LibraryModule
from anfer.frontend.static.path_interpreter import PathEditor
from anfer.frontend.static.policies import UnknownCodeAtTopLevel, UnknownCodeInFile, engine_for, home_of
from anfer.frontend.static.processes import TOP, Process
from anfer.frontend.static.unimported import OFTEN_REPLACED, SourceModule
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Constant, Graph, Imported, Node
from anfer.ir.primitive import Primitive
from anfer.ir.source import Source, Span
from anfer.ops.python.library import ANY_NAME, MISSING, PythonWorld, fixed_attribute
from anfer.ops.python.objects.definitions import DefinedClass, define_class

if TYPE_CHECKING:
    from anfer.frontend.described.catalogue import Described
    from anfer.frontend.static.preludes import Prelude

_OBJECTS_STAY = "the program changes no object of a module"
_WARNING_HOOKS = ("showwarning", "formatwarning")  # any arithmetic may call them


class Project(PythonWorld):
    """`lenient` takes `eval` and its like for unknown functions, where a compiler has to refuse them."""

    def __init__(
        self,
        folders: Sequence[Path],
        described: Described,
        lenient: bool = True,
        domains: Domains = (),
        reads_data: bool = True,
    ) -> None:
        self.described, self.domains, self.reads_data = described, domains, reads_data
        self.data_readers: set[SourceModule] = set()  # those whose top level looked for a data file
        self.folders, self.lenient = tuple(folders), lenient
        self.objects: Cells = {}  # what the modules' globals reach. The addresses are negative
        self.restart_state = RestartState()
        self.process, self.loader = Process(), Loader(self)
        self.running: list[SourceModule] = []  # each is imported by the one before
        self.files = ParsedFiles()  # the user's, and not those that describe libraries
        self.last_prelude: Prelude | None = None
        self.editing: set[SourceModule] = set()  # those with a function that may edit `sys.path`
        self.unfixed: dict[str, set[str]] = {}  # by module, the patched names, which lowering must not resolve
        self.is_stale = False  # code was lowered before one of those was known
        self._libraries: dict[str, LibraryModule] = {}
        self._addresses = itertools.count(-1, -1)

    def read(self, path: Path) -> File:
        return self.files.read(path)

    def note_data(self, call: Span, file: str, contents: Value) -> None:
        self.data_read = {**self.data_read, call: {**self.data_read.get(call, {}), file: contents}}

    def paths(self) -> list[Path]:
        return list(map(Path, self.files.reads))

    def start(self, path: Path, launch: Launch) -> None:
        """Begin a new run of Python, for this file."""
        if self.is_stale:
            self.loader.runs.forget(self._is_outdated)
            self.is_stale = False
        for slot in self.library_slots():
            slot.volatile = slot.clobbered = False
        package, written = package_of(path)[1].partition(".")[0], self.read(path).written
        self.process = Process(
            {TOP: list(launch.path)}, launch.working, package, start=launch.path, written=written, homes=launch.homes
        )
        self.process.script = path

    def finish(self) -> None:
        """Let go of the scripts that have run. The modules that they imported stay for later ones."""
        self.process = Process()
        self.editing = {module for module in self.editing if not module.is_script}
        self.loader.forget_attempts()

    def new_module(
        self, location: Location, name: str, package: str | None = None, file: File | None = None
    ) -> SourceModule:
        file = file or self.read(location.file)
        if package is None:
            package = name if location.folders else name.rpartition(".")[0]
        return SourceModule(
            name=name,
            real=Imported(name),
            project=self,
            file=file,
            lines=file.lines,
            location=location,
            package=package,
        )

    def script(self, path: Path, name: str = "__main__", file: File | None = None) -> SourceModule:
        """A module that nothing imports. What was patched in an imported copy of the file may be patched in it."""
        module = self.new_module(Location(path), name, package_of(path)[1], file)
        slots = (at for at in self.process.patches if isinstance(at, Slot) and isinstance(at.namespace, SourceModule))
        module.rebound = {slot.name for slot in slots if slot.namespace.file is module.file}  # type: ignore[attr-defined]
        module.is_script = True
        return module

    def importer_of(self, package: str) -> SourceModule:
        """A script that only imports a package, as `python -m` does first."""
        text = f"import {package}"
        file = File(Path(text), (Part(Source(text, text), ast.parse(text)),))
        return self.script(file.path, file=file)

    def imported(self, path: Path) -> SourceModule:
        """Run a file under its importable name, as the first module of a new process."""
        package = package_of(path)[1]
        name = package if path.name == "__init__.py" else f"{package}.{path.stem}".lstrip(".")
        location = Location(path, (os.path.abspath(path.parent),) if name == package else ())
        while True:
            self.start(path, direct_launches(self.read(path), self.folders, Layout())[0])
            module = self.new_module(location, name)
            self.process.modules[name] = NamespaceValue(module)
            self.run(module)
            if not self.is_stale:
                return module

    def present_module(self, context: RuleContext) -> SourceModule | None:
        policy = machine_of(context).unknown_code_policy
        return policy.module if isinstance(policy, UnknownCodeInFile) else None

    def run_unseen(self, context: RuleContext, in_main: bool) -> None:
        """A library runs code of the user's that it finds by name, perhaps in `__main__`."""
        if isinstance(policy := machine_of(context).unknown_code_policy, UnknownCodeAtTopLevel):
            policy.module.has_plugins = True
            policy.vague |= in_main or not policy.module.is_script

    def elaborate_sealed(self, machine: Any, primitive: Primitive, args: Sequence[Node], keywords: Any) -> Any:
        return sealed.elaborate(machine, primitive, args, keywords)

    def call_description(
        self, context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords
    ) -> Step[Node]:
        return self.described.call(context, callee, args, keywords)

    def rescue(
        self, context: RuleContext, op: Primitive, args: Sequence[Node], keywords: Keywords
    ) -> Step[Node] | None:
        return self.described.rescue(context, op, args, keywords)

    # Monkey patches.

    def library(self, module: ModuleType) -> LibraryModule:
        if (name := module.__name__) not in self._libraries:
            self._libraries[name] = LibraryModule(name, real=module, complete=True, module=module)
        return self._libraries[name]

    def library_slots(self) -> Iterator[Slot]:
        return (slot for each in self._libraries.values() for slot in each.slots.values())

    def is_fixed(self, module: str, name: str) -> bool:
        names = self.unfixed.get(module)
        return not names or not (name in names or (ANY_NAME in names and module != "builtins"))

    def _is_outdated(self, module: SourceModule) -> bool:
        """Whether it was lowered on the belief that a name, which is patched after all, is not."""
        own = self.unfixed.get(module.name, set())
        return not (own <= module.rebound and all(itertools.starmap(self.is_fixed, module.resolved)))

    def unfix(self, module: str, name: str) -> None:
        if self.is_fixed(module, name):
            self.unfixed.setdefault(module, set()).add(name)
            self.is_stale = True

    def patched(self, module: ModuleType, name: str) -> Slot | None:
        if self.running:
            self.running[-1].names_read.add(name)
        slot = self._libraries[module.__name__].patched(name) if module.__name__ in self._libraries else None
        return slot or self.described.override(module.__name__, name)

    def patch(self, context: RuleContext, module: Value, name: str) -> Slot | None:
        machine = machine_of(context)
        if type(module) is not Const:
            if (source := source_of(module)) and source.fixed(name) is not MISSING:
                self.unfix(source.name, name)
            return super().patch(machine, module, name)
        real = module.value
        if real is warnings and name in _WARNING_HOOKS:  # the value is handed to unknown code
            return None
        if fixed_attribute(real, name) is not MISSING or real is builtins or name == ANY_NAME:
            self.unfix(real.__name__, name)
        elif name in vars(real):  # such as `sys.stdout`, which is unknown anyway
            return None
        if self.is_stale and not (self.lenient or self.running):
            raise refusal("unsupported", f"an assignment to {real.__name__}.{name} is not supported", machine.span)
        slot = self.library(real).slot(name)
        first_value(machine, slot)  # counts as a read, so that the first write restarts the analysis
        return slot

    def patch_blindly(self, context: RuleContext, module: Value, name: str = ANY_NAME) -> None:
        machine = machine_of(context)
        if not (source_of(module) or (type(module) is Const and type(module.value) is ModuleType)):
            return
        names = [name]
        if name == ANY_NAME and (source := source_of(module)):
            source.complete, names = False, [each for each in source.counts if each not in source.origins]
        elif name == ANY_NAME and module is Const(builtins):
            names += OFTEN_REPLACED
        slots = [slot for each in names if (slot := self.patch(machine, module, each))]
        self.loader.announce(machine, dict.fromkeys(slots, ANY), (module, name))

    def changes(self, machine: Machine) -> Cells:
        """What the running module has changed in others so far, as they may see it. Its own objects escape."""
        own = self.running[-1].name if self.running else None
        changed = {
            at: value
            for at, value in machine.store.cells.items()
            if at in self.objects or (isinstance(at, Slot) and home_of(at.namespace) not in (own, None))
        }
        for at, value in changed.items():
            machine.escape(*([at] if isinstance(at, Ref) else [ref for ref in value.refs if ref not in self.objects]))
        return {at: _settled(value, {}, machine.store) if type(at) is Slot else ANY for at, value in changed.items()}

    # Running.

    def share(self, machine: Machine) -> None:
        """Let an engine see the objects of the modules that have run."""
        machine.restart_state.environments = self.restart_state.environments
        machine.heap.base.update(self.objects)
        if machine.building:  # a program runs many times, so it cannot rely on what its own runs change
            if _OBJECTS_STAY in machine.restart_state.refuted:
                machine.heap.base.update(dict.fromkeys(self.objects, ANY))
            else:
                machine.heap.watch(self.objects, Watchpoint(_OBJECTS_STAY, exact=True))
        for address in [at for at in machine.store.cells if self.objects.get(at) is ANY]:
            machine.store.put(address, ANY)

    def inherit(self, machine: Machine) -> None:
        """Start an engine from what the process has patched."""
        self.share(machine)
        for address, value in self.process.patches.items():
            machine.heap.base[address] = value = ANY if machine.building else value
            if isinstance(address, Slot):
                machine.bound[address] = Constant(core.UNNAMED, value, address.name)

    def run(self, module: SourceModule, watch: Callable[[Engine], Any] | None = None) -> Engine:
        """Run a module's top level and keep what it leaves. `watch` is given each engine before it starts."""

        def attempt() -> tuple[Engine, bool]:
            unknown_code = UnknownCodeAtTopLevel(module)
            engine = module.runner = engine_for(unknown_code, foreign=False)
            module.starred, module.needs, module.editor = [], {}, PathEditor(module)
            self.process.take(entry)
            self.process.modules = dict(entry.modules)
            self.inherit(engine)
            if watch:
                watch(engine)
            engine.region = Graph(body.name, span=body.span, origin=body)
            frame = engine.frame = Frame(engine.region, caller=engine.frame)
            module.apply_patches(engine)
            if body.body:
                drive(engine.run(body))
            confirm_small_integers(engine, trusts_text=self.lenient)
            module.finish_edits()
            if frame.returns:
                engine.store = frame.returns[-1].store
            else:
                module.complete = False
            return engine, unknown_code.vague

        entry = self.process.copy()
        self.running.append(module)
        try:
            body = module.prepare()
            engine, vague = until_settled(attempt)
            keep_believed(engine)
            module.names_read.update(slot.name for slot in engine.bound)
            module.errors = diagnostics_of(engine)
            self._keep(module, engine, vague)
        finally:
            self.running.pop()
            module.runner = None
        return engine

    def _keep(self, module: SourceModule, engine: Engine, vague: bool) -> None:
        store, is_script = engine.store, module.is_script
        classes: dict[Namespace, DefinedClass] = {cls: cls for cls in classes_of(module)}
        values: dict[str, Value] = {}
        patches: dict[Any, Value] = self.changes(engine) if is_script else {}
        for slot, first in engine.bound.items():
            steady = first.type if first else UNBOUND
            value = ANY if slot.clobbered else engine.heap.read(store, slot) if slot.volatile else steady
            if slot.namespace is module and value is not UNBOUND:
                values[slot.name] = value
            elif slot.namespace in classes and value is not UNBOUND:
                classes[slot.namespace].values[slot.name] = value
            elif slot in store.cells and not is_script and _is_patch(slot):
                patches[slot] = ANY if vague else value
            elif slot in store.cells and not is_script:
                slot.clobbered = True
        if not is_script:  # nothing imports a script, so what it changes is changed for no one else
            self._spoil(engine, vague)
        tables = [values, patches, *(cls.values for cls in classes.values())]
        names = {} if vague or is_script else self._adopt(engine, [v for t in tables for v in t.values()])
        for table in tables:
            table.update({name: _settled(value, names, store) for name, value in table.items()})
        for name, slot in module.slots.items():
            slot.volatile &= is_script or name in module.rebound
            slot.clobbered |= vague and name in module.rebound
        module.values = values
        self.process.patches |= patches

    def _spoil(self, engine: Engine, vague: bool) -> None:
        """Importers may come in any order, so an object that one of them changes is unknown from then on."""
        changed = self.objects if vague else [at for at in engine.store.cells if at in self.objects]
        self.objects.update(dict.fromkeys(changed, ANY))

    def _adopt(self, engine: Engine, roots: Sequence[Value]) -> dict[Ref, Value]:
        """Move the objects that the roots reach out of the engine. Gives their new addresses."""
        own = [part for part in engine.reach(*roots) if type(part) is Ref and part not in self.objects]
        names = {ref: Ref(next(self._addresses), ref.summary) for ref in own}
        renaming: dict[Ref, Value] = {**names}
        for ref, name in names.items():
            self.objects[name] = _settled(engine.heap.read(engine.store, ref), renaming, engine.store)
        return renaming


def _is_patch(slot: Slot) -> bool:
    """Whether assignments from outside are all that changes a variable of a module that has run."""
    home = slot.namespace
    if isinstance(home, SourceModule):
        return home.values is not None and slot.name not in home.rebound
    return isinstance(home, LibraryModule)


def _settled(value: Value, names: dict[Ref, Value], store: Store) -> Value:
    """The value as it is seen from outside the engine that made it."""
    value = rename(value, {ref: names.get(ref, ref if ref.address < 0 else ANY) for ref in value.refs})
    value = join_all(
        option
        for option in members(store.path_facts.view(value) if store.path_facts else value)
        if option is not UNBOUND
    )
    return ANY if value is NEVER else without_array_facts(value)


def classes_of(module: SourceModule) -> Iterator[DefinedClass]:
    assert module.body is not None
    for node in module.body.walk():
        if node.primitive is define_class:
            yield from node.args[0].known_value.classes.values()


def quietly() -> AbstractContextManager[object]:
    """The parser's warnings about the user's code, and NumPy's about its old names, are not ours to print."""
    return warnings.catch_warnings(action="ignore")
