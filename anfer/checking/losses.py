"""What `--verbose` reports: how much of a file was known, and the causes of what was not."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from attrs import frozen


class Blinding(NamedTuple):
    """A loss at one place, and how many array operations of a file it left without a shape."""

    title: str
    is_named: bool  # the title is a name such as `pandas.read_csv`, which is one cause wherever it is used
    place: str
    operations: int


@frozen
class Coverage:
    operations: int = 0
    known: int = 0
    losses: tuple[Blinding, ...] = ()


class Cause(NamedTuple):
    title: str
    operations: int
    places: list[str]  # the worst first


def ranked(losses: Iterable[Blinding]) -> list[Cause]:
    """Over all files, the worst first."""
    counts: dict[tuple[str, Hashable], Counter[str]] = defaultdict(Counter)
    for loss in sorted(losses):
        counts[loss.title, loss.is_named or loss.place][loss.place] += loss.operations
    causes = (Cause(title, at.total(), [place for place, _ in at.most_common()]) for (title, _), at in counts.items())
    return sorted(causes, key=lambda cause: -cause.operations)
