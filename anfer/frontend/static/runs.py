"""The finished runs of modules' top levels, and when one serves another process.

Files differ in their `sys.path` and in what they patch, but seldom in a way that an imported module can see.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from attrs import Factory, define, evolve, frozen

from anfer import disk, limits
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.values import Value
from anfer.frontend.static.command_lines import Option
from anfer.frontend.static.files import File
from anfer.frontend.static.locating import Location
from anfer.frontend.static.processes import TOP, Process
from anfer.frontend.static.unimported import SourceModule
from anfer.ops.python.library import ANY_NAME


@frozen
class Run:
    """What running a module's top level did to the process."""

    module: SourceModule
    needs: dict[str, Value]  # the modules that it imported, directly or not
    before: Process
    after: Process  # of `modules`, only those that it added or replaced
    reads: disk.Recording
    reads_of_needs: dict[str, disk.Recording]
    options: dict[Option, None]  # those that were parsed by its end. If there are any, it depends on the command line

    def fits(self, process: Process) -> bool:
        """A process must not end up with two analyses of one module, whose classes would not be the same."""
        if self.options and process.command_line.settings != self.before.command_line.settings:
            return False
        if process.script != self.before.script and self.reads_data:  # it decides where the file is, and may write it
            return False
        return all(process.modules.get(name, value) is value for name, value in self.needs.items())

    def moved_to(self, process: Process) -> Run | None:
        """The same run in other circumstances, unless it could have seen the difference."""
        if process.written != self.before.written or self._sees_patches_of(process):
            return None
        with disk.recording() as reads:
            if self._sees_paths_of(process):
                return None
            disk.include(self.reads)
        after, old = self.after.copy(), self.before.patches
        after.patches = process.patches | {at: new for at, new in after.patches.items() if old.get(at) is not new}
        if after.paths[TOP] == self.before.paths[TOP]:
            after.paths[TOP] = list(process.paths[TOP])
        return evolve(self, after=after, reads=reads)

    @property
    def reads_data(self) -> bool:
        readers = self.module.project.data_readers
        return bool(readers) and not readers.isdisjoint(self._modules)

    @property
    def _modules(self) -> tuple[SourceModule, ...]:
        return self.module, *self.module.imports

    def _sees_patches_of(self, process: Process) -> bool:
        return any(
            not isinstance(at, Slot) or at.name == ANY_NAME or any(at.name in each.names_read for each in self._modules)
            for at, _ in process.patches.items() ^ self.before.patches.items()
        )

    def _sees_paths_of(self, process: Process) -> bool:
        differing = {package for package, _ in process.search_paths ^ self.before.search_paths}
        if not differing and process.homes == self.before.homes:
            return False
        edits = self.after.paths[TOP] != self.before.paths[TOP] or any(each.editor.saw_path for each in self._modules)
        return edits or bool(differing - {TOP}) or self._finds_others_in(process)

    def _finds_others_in(self, process: Process) -> bool:
        names = (name for name in self.needs if "." not in name)
        return any(process.find(name) != self.before.find(name) for name in names)


@define(eq=False, repr=False)
class Runs:
    _made: dict[tuple[str, Location], list[Run]] = Factory(dict)
    _by_circumstances: dict[Hashable, Run] = Factory(dict)
    _after_data: dict[File, int] = Factory(dict)  # the lines of each module that has read data, or imports one that has

    @property
    def may_read_data(self) -> bool:
        """Whether an imported module may. It and its importers then run again for each script, so they must be few."""
        return sum(self._after_data.values()) <= limits.FOLLOWED_LINES

    def add(self, run: Run) -> None:
        if run.reads_data:
            self._after_data[run.module.file] = run.module.lines
        key = run.module.name, run.module.location
        self._made.setdefault(key, []).append(run)
        self._by_circumstances[key, run.before.circumstances] = run

    def find(self, name: str, location: Location, process: Process) -> Run | None:
        key = (name, location), process.circumstances
        if (known := self._by_circumstances.get(key)) and known.fits(process):
            return known
        for run in self._made.get((name, location), ()):
            if run.fits(process) and (moved := run.moved_to(process)):
                self._by_circumstances[key] = moved
                return moved
        return None

    def forget(self, is_outdated: Callable[[SourceModule], bool]) -> None:
        """Drop the runs of these modules, and of all that import them."""
        kept = {run.module for runs in self._made.values() for run in runs}
        dropped = set(filter(is_outdated, kept))
        while dropped:
            kept -= dropped
            dropped = {module for module in kept if not dropped.isdisjoint(module.imports)}
        self._made = {key: [run for run in runs if run.module in kept] for key, runs in self._made.items()}
        self._by_circumstances = {key: run for key, run in self._by_circumstances.items() if run.module in kept}
