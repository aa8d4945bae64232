"""Importing the user's modules. Each is analysed once for all the files that import it in the same circumstances."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import Factory, define, evolve

from anfer import disk, limits
from anfer.analysis.frames import Restart
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.store import Cells
from anfer.analysis.lattice.values import ANY, Const, NamespaceValue, Ref, Value
from anfer.analysis.machine import Machine
from anfer.analysis.services.variables import write_slot
from anfer.frontend.static.locating import Elsewhere, Location, find, is_module, library
from anfer.frontend.static.runs import Run, Runs
from anfer.frontend.static.unimported import SourceModule
from anfer.ops.python.library import library_value

if TYPE_CHECKING:
    from anfer.frontend.static.projects import Project


@define(eq=False, repr=False)
class Loader:
    project: Project
    watch: Callable[[Any], None] | None = None  # is given the engine of each module before it starts
    runs: Runs = Factory(Runs)
    reads: dict[str, disk.Recording] = Factory(dict)  # for finding and running each module of the present process
    _handed: dict[Hashable, Cells] = Factory(dict)
    _announced: set[Hashable] = Factory(set)

    def forget_attempts(self) -> None:
        self._handed.clear()
        self._announced.clear()

    def load(self, machine: Machine, name: str, importer: SourceModule, root: Path | None = None) -> Value:
        """Import a module, after its parents. `root` takes the place of `sys.path`."""
        process, parent = self.project.process, name.rpartition(".")[0]
        package = self.load(machine, parent, importer, root) if parent else None
        if not (value := process.modules.get(name)):
            with disk.recording() as self.reads[name]:
                value = self._first_import(machine, name, package, root)
        elif name in self.reads:
            disk.include(self.reads[name])
        module = source_of(value)
        if (running := self.project.running) and name not in running[-1].needs:
            running[-1].needs |= {**(module.needs if module else {}), name: value}
            running[-1].has_plugins |= bool(module and module.has_plugins)
        if module and module not in importer.imports:
            importer.imports |= {module, *module.imports}
            importer.is_large = importer.is_large or sum(m.lines for m in importer.imports) > limits.FOLLOWED_LINES
        return value

    def _first_import(self, machine: Machine, name: str, package: Value | None, root: Path | None) -> Value:
        process = self.project.process
        found: Location | Elsewhere
        if package is None:
            found = find(name, [str(root)], name) if root else process.find(name)
            if isinstance(found, Location) and not (root or is_module(found)) and self.project.described.bundled(name):
                found = Elsewhere.UNKNOWN  # an installed library wins over a bare folder of its name
        else:
            found = process.find(name) if source_of(package) else Elsewhere.UNKNOWN
        if isinstance(found, Location) and len(self.project.running) < limits.IMPORT_DEPTH:
            self._run(machine, name, found)
            if package and (home := source_of(package)) and (last := name.rpartition(".")[2]) in (home.values or ()):
                self.project.patch_blindly(machine, package, last)  # the submodule replaces what had its name
            return process.modules.get(name, ANY)  # it may have put something else in its place
        real = library(name) if found is Elsewhere.LIBRARIES or type(package) is Const else None
        if type(package) is Const and not (real or hasattr(package.value, last := name.rpartition(".")[2])):
            self.project.patch_blindly(machine, package, last)  # importing a submodule binds it in its package
        value = library_value(real) if real else self.project.described.module(name)
        if real or not machine.frame.guarded:  # else the import may fail, and a handler try again with another path
            process.modules[name] = value
        return value

    def _run(self, machine: Machine, name: str, location: Location) -> None:
        """The module sees what its importer has changed so far, and the importer what the module changes."""
        process = self.project.process
        earlier, changes = process.patches, self.project.changes(machine)
        # When the importer's analysis restarts, the module must see the same changes as before, or restarts would never
        # end. So a change that differs from the first attempt's becomes `ANY`.
        first = self._handed.setdefault((machine.frame.typed.origin, name), changes)
        given = earlier | {at: value if first.get(at) is value else ANY for at, value in changes.items()}
        process.patches = dict(given)
        if run := self.runs.find(name, location, process):
            process.command_line.options |= run.options
            process.take(evolve(run.after, working=process.working))
            process.modules |= run.needs | run.after.modules
            self.reads |= run.reads_of_needs
            disk.include(run.reads)
        else:
            self.runs.add(self._run_anew(name, location))
        made = {at: value for at, value in process.patches.items() if given.get(at) is not value}
        process.patches = earlier
        self.project.share(machine)
        self.announce(machine, made, name)

    def _run_anew(self, name: str, location: Location) -> Run:
        process = self.project.process
        before = process.copy()
        try:
            with disk.recording() as reads:
                module = self.project.new_module(location, name)
                process.modules[name] = NamespaceValue(module)
                self.project.run(module, self.watch)
        except BaseException:
            process.modules.pop(name, None)
            raise
        after = process.copy()
        after.modules = {each: value for each, value in after.modules.items() if before.modules.get(each) is not value}
        needs = {each: before.modules.get(each, value) for each, value in module.needs.items()}
        reads_of_needs = {each: self.reads[each] for each in needs.keys() & self.reads}
        return Run(
            module, needs, evolve(before, modules={}), after, reads, reads_of_needs, dict(process.command_line.options)
        )

    def announce(self, machine: Machine, patches: Cells, cause: Hashable) -> None:
        """Tell an engine of patches that were made out of its sight."""
        running = self.project.running
        at_top = bool(running) and machine.frame.typed.origin is running[-1].body
        slots = {slot: value for slot, value in patches.items() if isinstance(slot, Slot)}
        for slot in slots:
            slot.volatile = True
            # A module runs only once. If the import is conditional, its patches may or may not have been made.
            slot.clobbered |= not at_top or bool(
                machine.undecided_depth or machine.frame.guarded or machine.frame.jumps
            )
        self.project.process.patches |= patches
        if slots and running and (running[-1], cause) not in self._announced:
            self._announced.add((running[-1], cause))
            raise Restart  # what it has analysed so far took these variables for constants
        for slot, value in slots.items():
            write_slot(machine, slot, value)
        machine.escape(*[ref for ref in patches if isinstance(ref, Ref)])


def source_of(value: Value | None) -> SourceModule | None:
    return value.namespace if isinstance(value, NamespaceValue) and isinstance(value.namespace, SourceModule) else None
