"""Checking many files, each with its own settings."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from attrs import evolve

from anfer.checking.files import FileReport, checker
from anfer.checking.settings import Settings, folder_of, settings_by_folder
from anfer.ir.errors import Diagnostic

_BYTES_PER_PROCESS = 300_000  # less is done before another process would have started


def check_files(files: Sequence[Path], given: Settings, verbose: bool = False, jobs: int = 1) -> Iterator[FileReport]:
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


def _judged(report: FileReport, settings_of: Callable[[Path], Settings]) -> FileReport:
    """A code is left out if the checked file's settings ignore it, or those of the file in which it is found."""
    settings = settings_of(folder_of(report.path))
    found = [
        each
        for each in report.diagnostics
        if each.code not in settings.ignore and each.code not in settings_of(folder_of(each.file)).ignore
    ]
    return evolve(report, diagnostics=found, strict=settings.strict)


def diagnostics_in(reports: Iterable[FileReport]) -> list[Diagnostic]:
    """In source order, once for each place and code, though several files may lead to it."""
    distinct: dict[tuple[str, int, int, int, str], Diagnostic] = {}
    for report in sorted(reports, key=lambda each: each.path):
        for found in report.diagnostics:
            distinct.setdefault((found.file, found.span.source.cell or 0, found.line, found.column, found.code), found)
    return [distinct[place] for place in sorted(distinct)]
