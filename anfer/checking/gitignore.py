"""The files that say what a search of a tree leaves out: `.ignore`, and git's own."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, define, frozen

from anfer.ir.errors import refusal

_CHOICE = re.compile(r"(?<![\[\\])\{([^{}]*)\}")


@frozen
class IgnorePattern:
    folder: Path  # the pattern is relative to it
    line: str
    pattern: Any  # as pathspec compiles it

    def matches(self, path: Path) -> bool:
        """Whether it is about the path itself. A match of a folder above does not count, since that was entered."""
        for_folders = self.line.endswith("/")
        text = path.relative_to(self.folder).as_posix() if "/" in self.line.rstrip("/") else path.name
        found = self.pattern.match_file(f"{text}/" if for_folders and os.path.isdir(path) else text)
        # The only group is the slash after a folder that matched.
        return bool(found) and (not found.match.lastindex or found.match.start(1) == len(text))


def alternatives(pattern: str) -> list[str]:
    """The patterns that one with `{a,b}` stands for."""
    if not (found := _CHOICE.search(pattern)):
        return [pattern]
    before, after = pattern[: found.start()], pattern[found.end() :]
    return [each for option in found[1].split(",") for each in alternatives(before + option + after)]


def is_ignored_by(rules: Sequence[IgnorePattern], path: Path) -> bool:
    return next((rule.pattern.include for rule in rules if rule.matches(path)), False)


@define
class IgnoreFiles:
    """Reads each of them once."""

    _read: dict[Path, list[IgnorePattern]] = Factory(dict)

    def rules_for(self, folder: Path) -> list[IgnorePattern]:
        """The strongest first. Git's files count only inside a repository."""
        way = [folder, *folder.parents]
        repository = next((way[: depth + 1] for depth, each in enumerate(way) if os.path.exists(each / ".git")), [])
        places = [(".ignore", way), (".gitignore", repository), (".git/info/exclude", repository[-1:])]
        return [rule for name, folders in places for each in folders for rule in self._rules_in(each, name)]

    def _rules_in(self, folder: Path, name: str) -> list[IgnorePattern]:
        file = folder / name
        if file not in self._read:
            self._read[file] = list(_rules(folder, file))[::-1] if os.path.isfile(file) else []
        return self._read[file]


def _rules(folder: Path, file: Path) -> Iterator[IgnorePattern]:
    from pathspec import GitIgnoreSpec

    try:
        lines = file.read_text("utf-8-sig", "surrogateescape").split("\n")
    except OSError as error:
        raise refusal("settings", f"cannot read {file}: {error.strerror}") from None
    for line in (each for written in lines for each in alternatives(written)):
        with contextlib.suppress(ValueError, re.error):  # git passes over a malformed line too
            patterns = GitIgnoreSpec.from_lines([line]).patterns
            yield from (IgnorePattern(folder, line.rstrip(), each) for each in patterns if each.include is not None)
