"""Checking many files: finding them, and sharing them among processes."""

import fnmatch
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import evolve

from anfer.checking.files import Report, check_file, check_text_ir
from anfer.checking.settings import Settings
from anfer.frontend.projects import Project
from anfer.ir.errors import Diagnostic, refusal
from anfer.plugins import described_by

_SUFFIXES = (".py", ".ipynb")
_NOT_SOURCES = frozenset({"__pycache__", "node_modules", "site-packages", "build", "dist"})
_BYTES_PER_PROCESS = 300_000  # less is done before another process would have started


def discover(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """The files to check, each once. A file that is named is checked whatever its suffix, unless it is excluded."""
    found: dict[str, Path] = {}
    for path in paths:
        if not os.path.exists(path):
            raise refusal("usage", f"{path} is not there")
        for file in _walk(path, settings) if path.is_dir() else [] if _is_excluded(path, settings) else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _walk(top: Path, settings: Settings) -> Iterator[Path]:
    for root, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if not _is_skipped(Path(root, name), settings))
        paths = (Path(root, name) for name in sorted(files) if name.endswith(_SUFFIXES) and not name.startswith("."))
        yield from (path for path in paths if path.is_file() and not _is_excluded(path, settings))


def _is_skipped(folder: Path, settings: Settings) -> bool:
    made = folder.name in _NOT_SOURCES and not (folder / "__init__.py").exists()
    return made or folder.name.startswith(".") or (folder / "pyvenv.cfg").exists() or _is_excluded(folder, settings)


def _is_excluded(path: Path, settings: Settings) -> bool:
    """A pattern matches a name, or a path from the settings' folder; of the file, or of a folder on the way to it."""
    if not settings.exclude:
        return False
    relative = Path(os.path.relpath(path, settings.root))
    texts = [text for each in (relative, *relative.parents[:-1]) for text in (each.name, each.as_posix())]
    return any(fnmatch.filter(texts, pattern.removeprefix("./").rstrip("/")) for pattern in settings.exclude)


def check_files(files: Sequence[Path], settings: Settings, verbose: bool = False, jobs: int = 1) -> Iterator[Report]:
    """A report for each file, as it is finished. `jobs` is the most processes to use."""
    project = project_for(settings)  # before any process starts, so that a bad plug-in is reported once
    jobs = min(jobs, len(files), sum(map(os.path.getsize, files)) // _BYTES_PER_PROCESS)
    if jobs > 1:
        from anfer.checking.workers import in_processes

        return in_processes(files, settings, verbose, jobs)
    return (report_on(project, file, settings, verbose) for file in files)


def project_for(settings: Settings) -> Project:
    return Project(settings.search_path, described=described_by(settings.plugins))


def report_on(project: Project, file: Path, settings: Settings, verbose: bool) -> Report:
    report = check_text_ir(file) if file.suffix == ".ir" else check_file(project, file, verbose)
    return evolve(report, diagnostics=[each for each in report.diagnostics if each.code not in settings.ignore])


def diagnostics_in(reports: Iterable[Report]) -> list[Diagnostic]:
    """In source order, once for each place and code, though several files may lead to it."""
    distinct: dict[tuple[str, int, int, int, str], Diagnostic] = {}
    for report in sorted(reports, key=lambda each: each.path):
        for found in report.diagnostics:
            distinct.setdefault((found.file, found.span.source.cell or 0, found.line, found.column, found.code), found)
    return [distinct[place] for place in sorted(distinct)]
