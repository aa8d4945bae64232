"""`anfer check`."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from anfer.checking.formats import FORMATS, printable
from anfer.cli.facts import DOMAINS, named_domains
from anfer.cli.targets import takes_plugins
from anfer.ir.errors import Diagnostic

if TYPE_CHECKING:
    from anfer.checking.reports import FileReport

_FILES_WITHOUT_BAR = 20
_PLACES_SHOWN = 3  # for one cause of losses


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="text", help="How to print diagnostics.")
@click.option("--ignore", multiple=True, metavar="CODES", help="Leave out these codes, separated by commas.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out the files and folders that match.")
@click.option("--force-exclude", is_flag=True, help="Leave out excluded paths even if they are named.")
@click.option("--strict", is_flag=True, help="Exit with 1 for warnings too.")
@click.option("--config", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The settings file.")
@takes_plugins
@click.option("--domain", multiple=True, type=click.Choice(DOMAINS), help="Also report what this finds.")
@click.option("--no-data", is_flag=True, help="Do not look at the data files that the code reads.")
@click.option("--no-cache", is_flag=True, help="Neither use nor keep the results of other runs.")
@click.option("--cache-dir", envvar="ANFER_CACHE_DIR", type=click.Path(path_type=Path), help="Where to keep results.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Use at most N processes.")
@click.option("-v", "--verbose", is_flag=True, help="Say how many shapes were known, and where knowledge was lost.")
def check(
    paths: Sequence[Path],
    form: str,
    ignore: Sequence[str],
    exclude: Sequence[str],
    force_exclude: bool,
    strict: bool,
    config: Path | None,
    plugins: Sequence[str],
    domain: Sequence[str],
    no_data: bool,
    no_cache: bool,
    cache_dir: Path | None,
    jobs: int | None,
    verbose: bool,
) -> None:
    """Find what would raise in files, folders and notebooks.

    Exits with 0 if there is no error, 1 if there is, and 2 if the check itself failed.
    """
    from anfer.checking.discovery import discover
    from anfer.checking.settings import Exclude, Settings, known_codes, settings_in
    from anfer.checking.trees import check_files, diagnostics_in

    ignored = known_codes(" ".join(ignore).replace(",", " ").split(), "--ignore")
    excluded = tuple(Exclude(Path.cwd(), pattern) for pattern in exclude)
    settings = Settings(
        ignore=ignored,
        exclude=excluded,
        strict=strict,
        data=not no_data,
        cache=not no_cache,
        cache_dir=cache_dir,
        plugins=plugins,
        domains=tuple(named_domains(domain)),
    )
    if config:
        settings = settings.added_to(settings_in(config))
    files = discover(paths or [Path()], settings, force_exclude)
    coming = check_files(files, settings, verbose, jobs or _cores())
    if len(files) > _FILES_WITHOUT_BAR and sys.stderr.isatty():
        with click.progressbar(coming, len(files), "Checking", show_pos=True, file=sys.stderr) as bar:
            reports = list(bar)
    else:
        reports = list(coming)
    found = diagnostics_in(reports)
    if text := FORMATS[form](found):
        click.echo(text + "\n" * (form == "text"))
    for line in [*(_coverage(reports) if verbose else ()), _summary(found, len(files))]:
        click.echo(printable(line), err=form != "text")
    if any(each.code in ("internal", "read") for each in found):
        sys.exit(2)
    sys.exit(int(any(report.fails for report in reports)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _summary(found: Sequence[Diagnostic], files: int) -> str:
    counts = Counter(each.severity for each in found)
    parts = [_counted(counts[severity], severity) for severity in ("error", "warning") if counts[severity]]
    return f"Found {' and '.join(parts) or 'no errors'} in {_counted(files, 'file')}."


def _coverage(reports: Sequence[FileReport]) -> list[str]:
    from anfer.checking.losses import ranked, shares

    def share(known: int, total: int) -> str:
        percent = f" ({known * 100 // total}%)" if total else ""
        return f"{known:,} of {_counted(total, 'array operation')} had known shapes{percent}"

    reports = sorted(reports, key=lambda each: each.path)
    files = [report.coverage for report in reports]
    counts = [(len(known), len(known) + len(others)) for known, others in shares(files)]
    lines = [f"{report.path}: {share(*count)}" for report, count in zip(reports, counts)]
    if len(reports) > 1:
        lines.append(f"In {_counted(sum(each.lines for each in reports), 'line')}, {share(*map(sum, zip(*counts)))}")
    if causes := ranked(files):
        lines.append("Where knowledge was lost, by the operations that it blinded:")
    for cause in causes:
        places, more = cause.places[:_PLACES_SHOWN], len(cause.places) - _PLACES_SHOWN
        rest = f" and {_counted(more, 'more place')}" if more > 0 else ""
        lines.append(f"{cause.operations:>7,}  {cause.title}, at {', '.join(places)}{rest}")
    return lines
