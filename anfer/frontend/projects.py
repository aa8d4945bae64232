"""The user's modules, each run once by an engine of its own, and what they leave for those that import them."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from attrs import define

from anfer import limits
from anfer.analysis.driver import drive, until_settled
from anfer.analysis.engine import Engine
from anfer.analysis.entry import diagnostics_of
from anfer.analysis.frames import Frame, Lessons, Step
from anfer.analysis.lattice import join_all
from anfer.analysis.machine import Machine
from anfer.analysis.namespaces import Namespace, Slot
from anfer.analysis.store import Cells, Store, Watch, rename
from anfer.analysis.values import ANY, NEVER, UNBOUND, Ref, Scope, Value, members
from anfer.frontend.caution import CautiousEngine, believed
from anfer.frontend.described import Described
from anfer.frontend.files import File, read_file
from anfer.frontend.locating import SearchPath, is_package, place_of
from anfer.frontend.unimported import SourceModule
from anfer.ir.graph import Graph, Imported
from anfer.ops.python.definitions import DefinedClass, define_class
from anfer.ops.python.library import PythonWorld

_OBJECTS_STAY = "the program changes no object of a module"


@define(eq=False)
class ModuleEngine(CautiousEngine):
    """Runs the top level of one module.

    To learn what unknown code can change through a function that it is given, the engine analyses that function and
    all that it calls. In a large project that is most of the project, so every global that can change is given up.
    """

    vague: bool = False

    def settle_escapes(self) -> Step[None]:
        if self.module.is_large:
            self.vague, self.escaping = True, []
            self.may_raise_here()
        else:
            yield super().settle_escapes()

    def read_slot(self, slot: Slot) -> Value:
        value = super().read_slot(slot)
        if not self.vague:
            return value
        self.escape(*value.refs)
        only_top_level_binds = slot.namespace is self.module and slot.name not in self.module.rebound
        return ANY if slot.volatile and not only_top_level_binds else value


class Project(PythonWorld):
    """`lenient` takes `eval` and its like for unknown functions, where a compiler has to refuse them."""

    def __init__(self, folders: Sequence[Path] = (), lenient: bool = True, described: Described | None = None) -> None:
        self.described = described or Described()
        self.folders, self.lenient = tuple(folders), lenient
        self.modules: dict[tuple[SearchPath, str], SourceModule | None] = {}
        self.objects: Cells = {}  # what the modules' globals reach. The addresses are negative
        self.lessons = Lessons()
        self._files: dict[str, File] = {}
        self._addresses = itertools.count(-1, -1)
        self._depth = 0

    def read(self, path: Path) -> File:
        key = os.path.abspath(path)
        if key not in self._files:
            self._files[key] = File(path, ()) if path.is_dir() else read_file(Path(shortest(path)))
        return self._files[key]

    def paths(self) -> list[Path]:
        return list(map(Path, self._files))

    def module_at(self, path: Path, name: str | None = None) -> SourceModule:
        """A new module for the file, under its importable name unless another is given."""
        search, package = place_of(path, self.folders)
        own = package if path.name == "__init__.py" else f"{package}.{path.stem}".lstrip(".")
        module = self._new_module(path, name or own, search, package)
        if name is None:
            self.modules[search, own] = module
        return module

    def _new_module(self, path: Path, name: str, search: SearchPath, package: str) -> SourceModule:
        file = self.read(path)
        return SourceModule(
            name=name, real=Imported(name), project=self, file=file, lines=file.lines, search=search, package=package
        )

    def load(self, machine: Machine, search: SearchPath, name: str, importer: SourceModule) -> Value:
        """Run a module unless that has been done, after its parents. `ANY` if it is not the user's."""
        parent = name.rpartition(".")[0]
        if parent and self.load(machine, search, parent, importer) is ANY:
            return ANY
        if (search, name) not in self.modules:
            path = search.find(name) if self._depth < limits.IMPORT_DEPTH else None
            module = self._new_module(path, name, search, name if is_package(path) else parent) if path else None
            self.modules[search, name] = module
            if module:
                self.run(module)
                self.share(machine)
        module = self.modules[search, name]
        if module is None:
            return self.described.module(name)
        if module not in importer.imports:
            importer.imports |= {module, *module.imports}
            importer.is_large = importer.is_large or sum(m.lines for m in importer.imports) > limits.FOLLOWED_LINES
        return Scope(module)

    def share(self, machine: Machine) -> None:
        """Let an engine see the objects of the modules that have run."""
        machine.lessons.environments = self.lessons.environments
        machine.heap.base.update(self.objects)
        if machine.building:  # a program runs many times, so it cannot rely on what its own runs change
            if _OBJECTS_STAY in machine.lessons.refuted:
                machine.heap.base.update(dict.fromkeys(self.objects, ANY))
            else:
                machine.heap.watch(self.objects, Watch(_OBJECTS_STAY, exact=True))
        for address in [at for at in machine.store.cells if self.objects.get(at) is ANY]:
            machine.store.put(address, ANY)

    def run(self, module: SourceModule, watch: Callable[[Engine], Any] | None = None) -> ModuleEngine:
        """Run a module's top level and keep what it leaves. `watch` is given each engine before it starts."""

        def attempt() -> ModuleEngine:
            engine = module.runner = ModuleEngine(self, self.lessons, module=module)
            module.starred = []
            self.share(engine)
            if watch:
                watch(engine)
            engine.region = Graph(body.name, span=body.span, origin=body)
            frame = engine.frame = Frame(engine.region, caller=engine.frame)
            if body.body:
                drive(engine.run(body))
            if frame.returns:
                engine.store = frame.returns[-1].store
            else:
                module.complete = False
            return engine

        self._depth += 1
        try:
            body = module.prepare()
            engine = until_settled(attempt)
            engine.frame.findings = believed(engine.frame.findings, foreign=False)
            module.errors = diagnostics_of(engine)
            self._keep(module, engine)
        finally:
            self._depth -= 1
            module.runner = None
        return engine

    def _keep(self, module: SourceModule, engine: ModuleEngine) -> None:
        store, is_script = engine.store, module.name == "__main__"
        classes: dict[Namespace, DefinedClass] = {cls: cls for cls in _classes_of(module)}
        values: dict[str, Value] = {}
        for slot, first in engine.bound.items():
            steady = first.type if first else UNBOUND
            value = ANY if slot.wild else engine.heap.read(store, slot) if slot.volatile else steady
            if slot.namespace is module and value is not UNBOUND:
                values[slot.name] = value
            elif slot.namespace in classes and value is not UNBOUND:
                classes[slot.namespace].values[slot.name] = value
            elif slot in store.cells and not is_script:
                slot.wild = True
        if not is_script:  # nothing imports a script, so what it changes is changed for no one else
            self._spoil(engine)
        tables = [values, *(cls.values for cls in classes.values())]
        names = {} if engine.vague or is_script else self._adopt(engine, [v for t in tables for v in t.values()])
        for table in tables:
            table.update({name: _settled(value, names, store) for name, value in table.items()})
        for name, slot in module.slots.items():
            slot.volatile &= is_script or name in module.rebound
            slot.wild |= engine.vague and name in module.rebound
        module.values = values

    def _spoil(self, engine: ModuleEngine) -> None:
        """Importers may come in any order, so an object that one of them changes is unknown from then on."""
        changed = self.objects if engine.vague else [at for at in engine.store.cells if at in self.objects]
        self.objects.update(dict.fromkeys(changed, ANY))

    def _adopt(self, engine: Engine, roots: Sequence[Value]) -> dict[Ref, Value]:
        """Move the objects that the roots reach out of the engine. Gives their new addresses."""
        own = [part for part in engine.reach(*roots) if type(part) is Ref and part not in self.objects]
        names = {ref: Ref(next(self._addresses), ref.many) for ref in own}
        renaming: dict[Ref, Value] = {**names}
        for ref, name in names.items():
            self.objects[name] = _settled(engine.heap.read(engine.store, ref), renaming, engine.store)
        return renaming


def _settled(value: Value, names: dict[Ref, Value], store: Store) -> Value:
    """The value as it is seen from outside the engine that made it."""
    value = rename(value, {ref: names.get(ref, ref if ref.address < 0 else ANY) for ref in value.refs})
    value = join_all(
        option for option in members(store.lens.view(value) if store.lens else value) if option is not UNBOUND
    )
    return ANY if value is NEVER else value


def _classes_of(module: SourceModule) -> Iterator[DefinedClass]:
    assert module.body is not None
    for node in module.body.walk():
        if node.primitive is define_class:
            yield from node.args[0].type.value.classes.values()


def shortest(path: Path) -> str:
    """The path as it is shown: relative if it lies under the working folder."""
    whole = Path(os.path.abspath(path))
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


def quietly() -> AbstractContextManager[object]:
    """The parser's warnings about the user's code, and NumPy's about its old names, are not ours to print."""
    return warnings.catch_warnings(action="ignore")
