"""Checking many files, each with its own settings."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from attrs import evolve

from anfer.checking.files import Report, check_file, check_text_ir
from anfer.checking.settings import Settings, folder_of, settings_by_folder
from anfer.frontend.static.launches import Neighbours
from anfer.frontend.static.projects import Project
from anfer.ir.errors import Diagnostic
from anfer.plugins import described_by

_BYTES_PER_PROCESS = 300_000  # less is done before another process would have started

SearchFolders = tuple[Path, ...]


def check_files(files: Sequence[Path], given: Settings, verbose: bool = False, jobs: int = 1) -> Iterator[Report]:
    """A report for each file, as it is finished. `jobs` is the most processes to use."""
    settings_of = settings_by_folder(given)
    tasks = {file: settings_of(folder_of(file)).search_path for file in files}
    check = checker(files, given, verbose)  # before any process starts, so that a bad plug-in is reported once
    jobs = min(jobs, len(files), sum(map(os.path.getsize, files)) // _BYTES_PER_PROCESS)
    if jobs > 1:
        from anfer.checking.workers import in_processes

        reports = in_processes(tasks, given, verbose, jobs)
    else:
        reports = (check(*task) for task in tasks.items())
    return (_judged(report, settings_of) for report in reports)


def checker(files: Sequence[Path], given: Settings, verbose: bool) -> Callable[[Path, SearchFolders], Report]:
    """Files with the same search path share the modules that they import."""
    described, neighbours = described_by(given.plugins), Neighbours(files)
    project = functools.cache(lambda search_path: Project(search_path, described=described, domains=given.domains))

    def check(file: Path, search_path: SearchFolders) -> Report:
        if file.suffix == ".ir":
            return check_text_ir(file, given.domains)
        return check_file(project(search_path), file, neighbours, verbose)

    return check


def _judged(report: Report, settings_of: Callable[[Path], Settings]) -> Report:
    """A code is left out if the checked file's settings ignore it, or those of the file in which it is found."""
    settings = settings_of(folder_of(report.path))
    found = [
        each
        for each in report.diagnostics
        if each.code not in settings.ignore and each.code not in settings_of(folder_of(each.file)).ignore
    ]
    return evolve(report, diagnostics=found, strict=settings.strict)


def diagnostics_in(reports: Iterable[Report]) -> list[Diagnostic]:
    """In source order, once for each place and code, though several files may lead to it."""
    distinct: dict[tuple[str, int, int, int, str], Diagnostic] = {}
    for report in sorted(reports, key=lambda each: each.path):
        for found in report.diagnostics:
            distinct.setdefault((found.file, found.span.source.cell or 0, found.line, found.column, found.code), found)
    return [distinct[place] for place in sorted(distinct)]
