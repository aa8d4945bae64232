"""Checking many files, each with its own settings."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from anfer import disk
from anfer.checking.cache import Cache
from anfer.checking.reports import FileReport
from anfer.checking.settings import Settings, folder_of, settings_by_folder
from anfer.frontend.static.layouts import Layout
from anfer.ir.errors import Diagnostic

if TYPE_CHECKING:
    from anfer.checking.files import Reach

_BYTES_PER_PROCESS = 100_000  # less is done before another process would have started
_CACHE_FOLDER = Path(".anfer_cache")


def check_files(files: Sequence[Path], given: Settings, verbose: bool = False, jobs: int = 1) -> Iterator[FileReport]:
    """A report for each file, as it is finished. `jobs` is the most processes to use."""
    settings_of, layout = settings_by_folder(given), Layout(files)
    settings = {file: settings_of(folder_of(file)) for file in files}
    cache_in = functools.cache(lambda folder: Cache(folder, (verbose, given.of_analysis)))
    caches = {file: cache_in(each.cache_dir or _CACHE_FOLDER) for file, each in settings.items() if each.cache}
    circumstances = {file: disk.digest((settings[file].of_analysis, layout.outline)) for file in caches}
    for cache in set(caches.values()):
        for report in cache.reports({f: now for f, now in circumstances.items() if caches[f] is cache}, layout.listing):
            del settings[report.path]
            yield _judged(report, settings_of)
    tasks = {file: (each.search_path, each.data) for file, each in settings.items()}
    try:
        for report in _checked(tasks, files, given, verbose, jobs) if tasks or not files else ():
            if report.path in caches:
                caches[report.path].add(report, circumstances[report.path])
            yield _judged(report, settings_of)
    finally:  # an interrupted run keeps what it has done
        for cache in set(caches.values()):
            cache.save()


def _checked(
    tasks: Mapping[Path, "Reach"], files: Sequence[Path], given: Settings, verbose: bool, jobs: int
) -> Iterator[FileReport]:
    """Check some of the files, each with its reach."""
    from anfer.checking.files import checker

    check = checker(files, given, verbose)  # before any process starts, so that a bad plug-in is reported once
    jobs = min(jobs, len(tasks), sum(map(os.path.getsize, tasks)) // _BYTES_PER_PROCESS)
    if jobs > 1:
        from anfer.checking.workers import in_processes

        return in_processes(tasks, files, given, verbose, jobs)
    return (check(*task) for task in tasks.items())


def _judged(report: FileReport, settings_of: Callable[[Path], Settings]) -> FileReport:
    """A code is left out if the checked file's settings ignore it, or those of the file in which it is found."""
    settings = settings_of(folder_of(report.path))
    found = [
        each
        for each in report.diagnostics
        if each.code not in settings.ignore and each.code not in settings_of(folder_of(each.file)).ignore
    ]
    return evolve(report, diagnostics=found, strict=settings.strict, reads=frozenset())


def diagnostics_in(reports: Iterable[FileReport]) -> list[Diagnostic]:
    """In source order, once for each place and code, though several files may lead to it."""
    distinct: dict[tuple[str, int, int, int, str], Diagnostic] = {}
    for report in sorted(reports, key=lambda each: each.path):
        for found in report.diagnostics:
            distinct.setdefault((found.file, found.span.source.cell or 0, found.line, found.column, found.code), found)
    return [distinct[place] for place in sorted(distinct)]
