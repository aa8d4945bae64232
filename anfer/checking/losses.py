"""What `--verbose` reports: how much of each file was known, and the causes of what was not.

An operation is named by its place. A script's check also tells of those that it reaches in the modules that it imports.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attrs import frozen


class Blinding(NamedTuple):
    """A loss at one place, and the array operations that it left without a shape."""

    title: str
    is_named: bool  # the title is a name such as `pandas.read_csv`, which is one cause wherever it is used
    place: str
    operations: tuple[str, ...]


@frozen
class Coverage:
    own: frozenset[str] = frozenset()  # the operations of the checked file
    known: frozenset[str] = frozenset()
    called: frozenset[str] = frozenset()  # those that its top level reaches, in any file
    plain: frozenset[str] = frozenset()  # those in other files that it shows to involve no array
    losses: tuple[Blinding, ...] = ()


def shares(files: Sequence[Coverage]) -> list[tuple[frozenset[str], frozenset[str]]]:
    """The known operations of each file, and the others."""
    known = {each for file in files for each in file.known}
    plain = {each for file in files for each in file.plain} - {each for file in files for each in file.called}
    return [(file.own & known, file.own - known - plain) for file in files]


class Cause(NamedTuple):
    title: str
    operations: int
    places: list[str]  # the worst first


def ranked(files: Sequence[Coverage]) -> list[Cause]:
    """Over all files, the worst first. What a script shows of an operation outranks its analysis without a caller."""
    unknown = {each for _, others in shares(files) for each in others}
    called = {each for file in files for each in file.called}
    places: dict[tuple[str, Hashable], dict[str, str]] = defaultdict(dict)  # of each cause, by operation
    for file in files:
        for loss in sorted(file.losses):
            for operation in unknown.intersection(loss.operations):
                if operation in file.called or operation not in called:
                    places[loss.title, loss.is_named or loss.place].setdefault(operation, loss.place)
    causes = (
        Cause(title, len(at), [place for place, _ in Counter(sorted(at.values())).most_common()])
        for (title, _), at in places.items()
    )
    return sorted(causes, key=lambda cause: (-cause.operations, cause))
