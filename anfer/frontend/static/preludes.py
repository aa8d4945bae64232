"""What runs before a file, such as `conftest.py`. It is the same for all the tests of a folder, so it is run once."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from attrs import frozen

from anfer import disk
from anfer.analysis.heap.namespaces import Slot
from anfer.frontend.static.launches import Launch
from anfer.frontend.static.loading import source_of
from anfer.frontend.static.processes import Process
from anfer.frontend.static.projects import Project


@frozen
class Prelude:
    """How it left the process."""

    key: Hashable
    process: Process
    patched: dict[Slot, bool]  # the libraries' attributes, each with whether it is clobbered
    reads: disk.Recording
    reads_of_modules: dict[str, disk.Recording]


def run_prelude(project: Project, launch: Launch, run: Callable[[], None]) -> None:
    """Bring a process that has just started to where `run` would. It is skipped if the last launch was the same."""
    process, last = project.process, project.last_prelude
    unfixed = sum(map(len, project.unfixed.values()))  # each new one may outdate some modules
    key = launch, process.package, process.written, unfixed
    if last and last.key == key:
        process.take(last.process)
        process.modules = dict(last.process.modules)
        for slot, clobbered in last.patched.items():
            slot.volatile, slot.clobbered = True, clobbered
        project.loader.reads |= last.reads_of_modules
        disk.include(last.reads)
        return
    with disk.recording() as reads:
        run()
    reads_data = not project.data_readers.isdisjoint(map(source_of, process.modules.values()))
    if not (process.command_line.options or reads_data):  # which differ from file to file
        patched = {slot: slot.clobbered for slot in project.library_slots() if slot.volatile}
        project.last_prelude = Prelude(key, process.copy(), patched, reads, dict(project.loader.reads))
