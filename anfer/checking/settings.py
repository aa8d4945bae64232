"""Settings, from the nearest `pyproject.toml` or `setup.cfg` that has a section for anfer."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import asdict, evolve, frozen

from anfer.checking.codes import CODES
from anfer.ir.errors import refusal

if TYPE_CHECKING:
    from anfer.analysis.policies import Domains

_FILES = ("pyproject.toml", "setup.cfg")
_LISTS = ("ignore", "exclude", "search-path")
_SWITCHES = ("strict", "cache", "data")
_NAMES = (*_LISTS, "cache-dir", *_SWITCHES)


class Exclude(NamedTuple):
    folder: Path  # the pattern is relative to it
    pattern: str


@frozen
class Settings:
    file: Path | None = None  # where they were read
    ignore: frozenset[str] = frozenset()
    exclude: tuple[Exclude, ...] = ()
    search_path: tuple[Path, ...] = ()
    strict: bool = False  # warnings fail a run too
    data: bool = True  # data files are looked at
    cache: bool = True
    cache_dir: Path | None = None
    plugins: Any = ()  # these are run, so only the caller names them, and no file does
    domains: Domains = ()  # nor these

    @property
    def of_analysis(self) -> str:
        """Those that may change what is found in a file, and not only which files and findings are shown."""
        shown = {"file": None, "ignore": None, "exclude": None, "strict": None, "cache": None, "cache_dir": None}
        return repr(asdict(self, recurse=False) | shown)

    def added_to(self, base: Settings) -> Settings:
        """The caller's patterns count from the folder of the settings too, like those that are written there."""
        moved = [Exclude(base.file.parent, each.pattern) for each in self.exclude] if base.file else []
        return evolve(
            base,
            ignore=base.ignore | self.ignore,
            exclude=(*base.exclude, *self.exclude, *moved),
            strict=base.strict or self.strict,
            data=base.data and self.data,
            cache=base.cache and self.cache,
            cache_dir=self.cache_dir or base.cache_dir,
            plugins=self.plugins,
            domains=self.domains,
        )


def settings_by_folder(given: Settings) -> Callable[[Path], Settings]:
    """The caller's settings, added to each folder's nearest unless they come from a file. Folders are absolute."""

    @functools.cache
    def settings_of(folder: Path) -> Settings:
        for file in (folder / name for name in _FILES):
            if os.path.isfile(file) and (section := _section(file)) is not None:
                return given.added_to(_settings(file, section))
        return given if folder == folder.parent else settings_of(folder.parent)

    return settings_of if given.file is None else lambda folder: given


def folder_of(file: Path | str) -> Path:
    return Path(os.path.abspath(file)).parent


def settings_for(file: Path) -> Settings:
    return settings_by_folder(Settings())(folder_of(file))


def settings_in(file: Path) -> Settings:
    if (section := _section(file)) is None:
        raise refusal("settings", f"{file} has no section for anfer")
    return _settings(Path(os.path.abspath(file)), section)


def known_codes(codes: Iterable[str], place: object) -> frozenset[str]:
    if unknown := sorted(set(codes) - CODES.keys()):
        raise refusal("settings", f"{place}: {unknown[0]!r} is not a code; the codes are {', '.join(CODES)}")
    return frozenset(codes)


def _section(file: Path) -> Any:
    try:
        data = file.read_bytes()
        if b"anfer" not in data:  # so another tool's mistake does not stop us
            return None
        return (_from_toml if file.suffix == ".toml" else _from_ini)(data.decode("utf-8-sig"))
    except (OSError, ValueError, AttributeError) as error:
        raise refusal("settings", f"cannot read {file}: {error}") from None


def _from_toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text).get("tool", {}).get("anfer")


def _from_ini(text: str) -> dict[str, Any] | None:
    import configparser

    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message.splitlines()[0]) from None
    for name in filter(parser.has_section, ("anfer", "tool:anfer")):
        texts = {key.replace("_", "-"): text for key, text in parser[name].items()}
        switches = {key: parser.BOOLEAN_STATES.get(texts[key].lower()) for key in texts.keys() & _SWITCHES}
        return {key: _split(text) if key in _LISTS else text for key, text in texts.items()} | switches
    return None


def _split(text: str) -> list[str]:
    """At line ends, and at the commas that are not inside a pattern's `{a,b}`."""
    return [item.strip() for item in re.split(r"\n|,(?![^{\n]*\})", text) if item.strip()]


def _settings(file: Path, section: Any) -> Settings:
    if not isinstance(section, dict):
        raise refusal("settings", f"{file}: tool.anfer must be a table")
    given = {key.replace("_", "-"): value for key, value in section.items()}
    for key, value in given.items():
        if key not in _NAMES:
            raise refusal("settings", f"{file}: {key!r} is not a setting; they are {', '.join(_NAMES)}")
        if key in _SWITCHES and not isinstance(value, bool):
            raise refusal("settings", f"{file}: {key} must be true or false")
        if key == "cache-dir" and not (isinstance(value, str) and value and "\0" not in value):
            raise refusal("settings", f"{file}: cache-dir must be the path of a folder")
        if key in _LISTS and not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise refusal("settings", f"{file}: {key} must be a list of strings")
    for folder in given.get("search-path", ()):
        if not os.path.isdir(file.parent / folder):
            raise refusal("settings", f"{file}: the search-path {folder!r} is not a folder")
    return Settings(
        file=file,
        ignore=known_codes(given.get("ignore", ()), file),
        exclude=tuple(Exclude(file.parent, pattern) for pattern in given.get("exclude", ())),
        search_path=tuple(file.parent / folder for folder in given.get("search-path", ())),
        strict=given.get("strict", False),
        data=given.get("data", True),
        cache=given.get("cache", True),
        cache_dir=file.parent / os.path.expanduser(given["cache-dir"]) if "cache-dir" in given else None,
    )
