"""Finding the files to check. Excludes and ignore files match as they do in ruff."""

import fnmatch
import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from anfer.checking.gitignore import IgnoreFiles, IgnorePattern, alternatives, is_ignored_by
from anfer.checking.settings import Exclude, Settings, settings_by_folder
from anfer.ir.errors import refusal

_SUFFIXES = (".py", ".ipynb")
_NOT_SOURCES = frozenset(
    {"__pycache__", "__pypackages__", "_build", "buck-out", "build", "dist", "node_modules", "site-packages", "venv"}
)


def discover(paths: Sequence[Path], given: Settings, force_exclude: bool = False) -> list[Path]:
    """The files to check, each once. One that is named is checked whatever its suffix, even if it is excluded."""
    settings_of = settings_by_folder(given)
    found: dict[str, Path] = {}
    for path in paths:
        if not os.path.exists(path):
            raise refusal("usage", f"{path} is not there")
        whole = Path(os.path.abspath(path))
        settings = settings_of(whole if whole.is_dir() else whole.parent)
        root = settings.file.parent if settings.file else Path.cwd()
        way = [whole, *(folder for folder in whole.parents if not root.is_relative_to(folder))]
        if not (force_exclude and any(_is_excluded(each, settings) for each in way)):
            for file in _walk(path, settings_of) if path.is_dir() else [path]:
                found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _walk(top: Path, settings_of: Callable[[Path], Settings]) -> Iterator[Path]:
    ignore_files = IgnoreFiles()
    for root, folders, files in os.walk(top):
        folder = Path(os.path.abspath(root))
        settings, rules = settings_of(folder), ignore_files.rules_for(folder)
        inside = [name for name in folders if _holds_sources(folder / name)]
        inside += [name for name in files if name.lower().endswith(_SUFFIXES) and os.path.isfile(folder / name)]
        kept = {name for name in inside if not _is_left_out(folder / name, settings, rules)}
        folders[:] = sorted(kept.intersection(folders))
        yield from (Path(root, name) for name in sorted(kept.intersection(files)))


def _holds_sources(folder: Path) -> bool:
    is_made = folder.name in _NOT_SOURCES and not os.path.exists(folder / "__init__.py")
    return not (is_made or os.path.exists(folder / "pyvenv.cfg"))


def _is_left_out(path: Path, settings: Settings, rules: Sequence[IgnorePattern]) -> bool:
    return path.name.startswith(".") or _is_excluded(path, settings) or is_ignored_by(rules, path)


def _is_excluded(path: Path, settings: Settings) -> bool:
    """A pattern matches a path from its folder, and one without a slash also a name. `*` matches slashes too."""
    return any(
        fnmatch.fnmatchcase(path.as_posix(), whole)
        or ("/" not in exclude.pattern and fnmatch.fnmatchcase(path.name, glob))
        for exclude in settings.exclude
        for whole, glob in _globs(exclude)
    )


@functools.cache
def _globs(exclude: Exclude) -> list[tuple[str, str]]:
    """Each as an absolute path, and as it is written."""
    folder = re.sub(r"[*?[]", r"[\g<0>]", exclude.folder.as_posix())
    globs = alternatives(_for_fnmatch(exclude.pattern))
    return [(Path(os.path.normpath(os.path.join(folder, glob))).as_posix(), glob) for glob in globs]


def _for_fnmatch(pattern: str) -> str:
    """It knows neither backslashes, nor `[^a]`, nor `**/` for no folder at all."""
    pattern = re.sub(r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[{" else found[1], pattern)
    return re.sub(r"(?<![^/{,])\*\*/", "{,*/}", pattern.replace("[^", "[!"))
