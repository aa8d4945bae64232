"""Which file a path means, and whether it may be read: it must be the project's, and be as the script will find it."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from attrs import frozen

from anfer import disk
from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.caches import new_table
from anfer.analysis.lattice.values import NONE, Value
from anfer.analysis.machine import machine_of
from anfer.frontend.data.writes import may_write_first
from anfer.frontend.described.objects import users_span
from anfer.frontend.static.files import File, shortest
from anfer.frontend.static.loading import source_of
from anfer.frontend.static.path_values import as_entry
from anfer.frontend.static.projects import Project
from anfer.ir.source import Span

_MOVES = ("chdir", "%cd ", "\ncd ")  # code that changes the current folder, or a notebook's magic
_ANSWERS: dict[Hashable, Value] = new_table()


@frozen
class Access:
    """A look at the file system from the present place of an analysis."""

    project: Project
    files: tuple[File, ...]  # of the code that this run has reached. The script comes first
    span: Span  # of the user's call
    moment: Span  # the same, or the script's import of the module that makes it

    @staticmethod
    def of(context: RuleContext) -> Access | None:
        machine = machine_of(context)
        if not isinstance(project := machine.world, Project) or not project.reads_data:
            return None
        if project.running[1:] and not project.loader.runs.may_read_data:
            return None
        script = project.running[0] if project.running else project.present_module(context)
        modules = [script, *project.running, *map(source_of, project.process.modules.values())]
        files = tuple(dict.fromkeys(each.file for each in modules if each))
        project.data_readers.update(project.running[1:])
        return Access(project, files, users_span(machine), users_span((script and script.runner) or machine))

    def places(self, name: str, is_there: Callable[[str], bool]) -> list[str]:
        """The real paths that the name may mean, under each folder from which the script may be run."""
        if not isinstance(path := as_entry(name), str) or "://" in name or "\0" in name or name.startswith("~"):
            return []
        if not os.path.isabs(path) and any(file.mentions(text) for file in self.files for text in _MOVES):
            return []
        starts = [each for each in self.project.process.working if self.is_inside(each)]
        candidates = dict.fromkeys(os.path.join(start, path) for start in starts)
        found = list(dict.fromkeys(disk.real_path(each) for each in candidates if is_there(each)))
        return found if all(map(self.is_inside, found)) else []

    def is_inside(self, path: str | Path) -> bool:
        roots = (Path(disk.real_path(each)) for each in self.project.process.homes.folders)
        return any(root != root.parent and Path(os.path.realpath(path)).is_relative_to(root) for root in roots)

    def may_be_written(self, name: str | None) -> bool:
        """None stands for any file."""
        return may_write_first(self.files, name and os.path.basename(name), self.moment)


def answer_about(
    context: RuleContext, name: str, read: Callable[[str], Value], question: Hashable, limit: int
) -> Value:
    """What `read` says of the file, or `NONE`. Where the name may mean several files, they must agree."""
    access = Access.of(context)
    paths = access.places(name, disk.exists) if access else []
    if not (access and paths) or access.may_be_written(name):
        return NONE
    with _without_folders(access.project.process.working):
        answer, *others = {_answer(path, read, question, limit) for path in paths}
    if others or answer is NONE:
        return NONE
    access.project.note_data(access.span, shortest(Path(paths[0])), answer)
    return answer


def _answer(path: str, read: Callable[[str], Value], question: Hashable, limit: int) -> Value:
    disk.note_read(path)
    try:
        if not disk.is_file(path) or (status := os.stat(path)).st_size > limit:
            return NONE
        key = path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, question
        if key not in _ANSWERS:
            _ANSWERS[key] = NONE
            with warnings.catch_warnings(action="ignore"):
                _ANSWERS[key] = read(path)
        return _ANSWERS[key]
    except Exception:  # the library is missing or refuses the file, in whatever way it has
        return NONE


@contextlib.contextmanager
def _without_folders(working: tuple[Path, ...]) -> Iterator[None]:
    """A reader imports its library, and that must not run a file of the user's that has a library's name."""
    saved, own = sys.path, {os.path.realpath(each) for each in (Path(), *working)}
    sys.path = [entry for entry in saved if os.path.realpath(entry) not in own]
    try:
        yield
    finally:
        sys.path = saved
