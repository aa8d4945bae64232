"""The reports of earlier runs, on disk. One is used again while everything that it read is as it was.

This module does not import the engine, so a run that finds every report here is quick to start.
"""

from __future__ import annotations

import contextlib
import functools
import json
import operator
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from attrs import evolve, frozen

from anfer import disk, limits
from anfer.checking.encoding import decoded, encoded
from anfer.checking.reports import FileReport
from anfer.disk import Read

_UNREPEATABLE = ("internal", "limit", "read")  # another run may get further
_MALFORMED = (ValueError, TypeError, RecursionError)
_OWN = re.compile(r"anfer-[0-9a-f]{32}\.\w+")
_METADATA = (".dist-info", ".egg-info", ".egg-link")
_INSTALLED = frozenset({"site-packages", "dist-packages"})
_KNOWN_CODE = frozenset({*sys.stdlib_module_names, "anfer", "__main__", "__mp_main__"})
_ONE = ord("1")
_MARKS = {
    ".gitignore": "# Made by anfer.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n# Made by anfer. See https://bford.info/cachedir/\n",
}


@frozen
class _Entry:
    file: str
    circumstances: str  # a digest of what the report depends on besides its reads
    reads: str  # in hexadecimal, a bit for each place in the table of reads
    report: str  # as JSON, which is decoded only if it is used

    @property
    def mask(self) -> int:
        return int(self.reads, 16)


class Cache:
    """One file in a cache folder, for one installation, working folder and set of options.

    Its first line is a digest of those and of the rest, so a damaged or foreign file counts as empty. Most files read
    the same modules, so their entries share one table of reads.
    """

    def __init__(self, folder: Path, options: object) -> None:
        self._key = disk.digest((options, os.getcwd(), _installation()))
        self._path = folder / f"anfer-{self._key}.json"
        self._is_changed = False
        self._table, self._entries = self._load()
        self._places = {self._table[place]: place for place in self._used_by(self._entries.values())}
        self._free = sorted(set(range(len(self._table))).difference(self._places.values()))

    def _load(self) -> tuple[list[Read], dict[str, _Entry]]:
        with contextlib.suppress(OSError, *_MALFORMED):
            seal, _, body = (self._path.read_bytes() if self._path.is_file() else b"").partition(b"\n")
            if seal == self._seal(body):
                table, entries = json.loads(body)
                return list(map(str, table)), {each.file: each for each in decoded(list[_Entry], entries) if each.mask}
        return [], {}

    def _seal(self, body: bytes) -> bytes:
        return disk.digest(self._key.encode() + body).encode()

    def _used_by(self, entries: Iterable[_Entry]) -> list[int]:
        mask = functools.reduce(operator.or_, (entry.mask for entry in entries), 0)
        return [place for place, bit in zip(range(len(self._table)), reversed(f"{mask:b}")) if bit == "1"]

    def _mask(self, places: Iterable[int]) -> int:
        bits = bytearray(b"0" * (len(self._table) + 1))
        for place in places:
            bits[place] = _ONE
        return int(bits[::-1], 2)

    def reports(self, wanted: Mapping[Path, str], given: Read) -> list[FileReport]:
        """Those that still hold, of these files in these circumstances. The `given` read is known to hold."""
        entries = (self._entries.get(str(file)) for file in wanted)
        known = [entry for entry, now in zip(entries, wanted.values()) if entry and entry.circumstances == now]
        reads = ((place, self._table[place]) for place in self._used_by(known))
        try:
            changed = self._mask(place for place, read in reads if not (read == given or disk.holds(read)))
            return [decoded(FileReport, json.loads(each.report)) for each in known if not each.mask & changed]
        except _MALFORMED:
            return []

    def add(self, report: FileReport, circumstances: str) -> None:
        if any(each.code in _UNREPEATABLE for each in report.diagnostics):
            return
        for read in report.reads.difference(self._places):
            self._places[read] = place = self._free.pop() if self._free else len(self._table)
            self._table[place : place + 1] = [read]
        mask = self._mask(map(self._places.__getitem__, report.reads))
        file, kept = str(report.path), evolve(report, suspects=frozenset(), reads=frozenset())
        self._entries[file] = _Entry(file, circumstances, f"{mask:x}", json.dumps(encoded(kept)))
        self._is_changed = True

    def save(self) -> None:
        """The file is replaced in one step, so of two runs at once the later wins. A failure only costs time."""
        if not self._is_changed:
            return
        entries = [entry for entry in self._entries.values() if os.path.exists(entry.file)]
        body = json.dumps([self._table, encoded(entries)]).encode()
        draft = self._path.with_suffix(f".{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):
            _prepare(self._path.parent)
            try:
                draft.write_bytes(self._seal(body) + b"\n" + body)
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)


def _prepare(folder: Path) -> None:
    """Make room in the folder. It is hidden from git and from backups, unless it holds something of the user's."""
    folder.mkdir(parents=True, exist_ok=True)
    names = set(os.listdir(folder))
    own = sorted((folder / name for name in filter(_OWN.fullmatch, names)), key=os.path.getmtime, reverse=True)
    if len(own) == len(names - _MARKS.keys()):
        for name in _MARKS.keys() - names:
            (folder / name).write_text(_MARKS[name])
    for old in own[limits.CACHE_FILES :]:
        old.unlink(missing_ok=True)


def _installation() -> object:
    """Python, anfer's own files, and the installed packages, whose metadata folders name their versions."""
    own = [
        (name, (status := os.stat(os.path.join(folder, name))).st_size, status.st_mtime_ns)
        for folder, _, names in os.walk(Path(__file__).parents[1])
        for name in names
        if name.endswith(".py")
    ]
    folders = [folder for folder in sys.path if os.path.isdir(folder)]
    packages = [sorted(name for name in os.listdir(folder) if name.endswith(_METADATA)) for folder in folders]
    return sys.version, sys.executable, sorted(own), list(zip(folders, packages))


def note_plugins(named: Iterable[str]) -> None:
    """A report depends on the plug-ins, and on what they import. Only installed code has a version to stand for it."""
    for plugin in named:
        disk.note_read(plugin)
    disk.include(_loaded_code(tuple(sys.modules)))


@functools.lru_cache(1)
def _loaded_code(names: tuple[str, ...]) -> disk.Recording:
    others = (name for name in names if name.partition(".")[0] not in _KNOWN_CODE)
    with disk.recording() as reads:
        for file in (getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in others):
            if isinstance(file, str) and _INSTALLED.isdisjoint(Path(file).parts):
                disk.note_read(file)
    return reads
