"""The parts of a type that say "not known"."""

import enum

from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import ANY, Array, Many, Scalar, Shaped, Table, Union, Value, size_of


class Gap(enum.IntEnum):
    """Each may lead to those before it."""

    COUNT = 0  # an integer or a length: the notation hides it, but a size may be computed from it
    SIZE = 1  # `_` or `...`
    TYPE = 2  # `Any`


def gap_in(part: Value) -> Gap | None:
    """What is unknown about the value itself, whatever its parts are."""
    match part:
        case Shaped(None):
            return Gap.TYPE
        case Shaped(_, shape) if shape is None or UNKNOWN in shape:
            return Gap.SIZE
        case Array(dtype, (), _, None) if dtype is not None and dtype.kind in "iu":
            return Gap.COUNT
        case Scalar(kind) if kind is int:
            return Gap.COUNT
        case Many(_, _, length) if length is UNKNOWN:
            return Gap.COUNT
        case Union() if size_of(part) is UNKNOWN:
            return Gap.COUNT
        case Table():
            return Gap.COUNT
    return Gap.TYPE if part is ANY else None


class Gaps(dict[Value, dict[Value, Gap]]):
    """For each value, the parts that have a gap."""

    def __missing__(self, value: Value) -> dict[Value, Gap]:
        found = self[value] = {} if (own := gap_in(value)) is None else {value: own}
        for part in value.parts:
            found.update(self[part])
        return found

    def shown(self, value: Value) -> list[Value]:
        """Those that a reader of the notation sees."""
        return [] if isinstance(value, Function) else [part for part, gap in self[value].items() if gap > Gap.COUNT]
