"""Analysis of files that are never imported. The modules here load on first use, to keep `import anfer` quick."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from anfer.domains import Domain
    from anfer.ir.errors import Diagnostic
    from anfer.plugins import Plugin
    from anfer.runtime.entry_points import EntryPoint


def check(
    path: str | os.PathLike[str],
    plugins: Plugin | Iterable[Plugin] = (),
    *,
    domains: Sequence[Domain[Any]] = (),
    data: bool = True,
) -> list[Diagnostic]:
    """What is wrong in a Python file, a notebook or a folder of them. None of the code is imported or run.

    `plugins` describe libraries, and are run. `domains` add their own errors and warnings. With `data=False` no
    data file is looked at.
    """
    from anfer.analysis.entry import domain_policy
    from anfer.checking.discovery import discover
    from anfer.checking.settings import Settings
    from anfer.checking.trees import check_files, diagnostics_in

    settings = Settings(data=data, cache=False, plugins=plugins, domains=domain_policy(domains).domains)
    return diagnostics_in(check_files(discover([Path(path)], settings), settings))


def subject_from_file(path: str | os.PathLike[str], name: str) -> EntryPoint:
    """A function of a file, for `infer`, `optimize` and their like. The name may be dotted."""
    from anfer.checking.entries import FunctionInFile

    return FunctionInFile.read(Path(path), name).entry_point
