"""Reading a pattern such as `b c (h p) -> b h (c p)`, and matching a shape against one."""

import itertools
import re
from collections.abc import Sequence

from anfer import kit
from anfer.kit import UNKNOWN, Fault, Size, Unknown

Axis = str | int  # a name, or the size of an axis that has none
Side = list[tuple[Axis, ...]]  # the axes that each axis of the array is made of
REST = "..."
_AXES = r"(?:[\w\s]|\.\.\.)"


def refuse(problem: str, *sizes: Size) -> Fault:
    return Fault(RuntimeError, "shape", problem, sizes)  # as an `EinopsError` is one


def read_side(text: str) -> Side:
    """An ellipsis outside parentheses stands for several axes of the array, and is marked by an empty name."""
    if not re.fullmatch(rf"(?:{_AXES}|\({_AXES}*\))*", text):
        raise Unknown(f"the pattern {text!r} is not understood")
    side: Side = []
    for group, single in re.findall(r"(\([^)]*\))|(\w+|\.\.\.)", text):
        words = re.findall(r"\w+|\.\.\.", group or single)
        axes = tuple(int(word) if word.isdecimal() else word for word in words if word != "1")
        side.append(("", REST) if single == REST else axes)
    return side


def names_in(side: Side) -> list[str]:
    return [axis for group in side for axis in group if isinstance(axis, str) and axis]


def spelt_out(side: Side, count: int) -> Side:
    """With so many named axes in place of the ellipsis."""
    rest = [f"{REST}{at}" for at in range(count)]

    def groups(group: tuple[Axis, ...]) -> Side:
        if group == ("", REST):
            return [(name,) for name in rest]
        return [tuple(itertools.chain.from_iterable(rest if axis == REST else [axis] for axis in group))]

    return [each for group in side for each in groups(group)]


def spare_axes(side: Side, shape: Sequence[Size], pattern: str) -> int:
    """How many the ellipsis takes."""
    has_rest = REST in names_in(side)
    spare = len(shape) - len(side) + has_rest
    if spare < 0 or (spare and not has_rest):
        wanted = f"{len(side) - 1} or more" if has_rest else len(side)
        raise refuse(f"the pattern {pattern!r} takes {wanted} axes, but the input is {kit.show_shape(shape)}")
    return spare


def match(side: Side, shape: Sequence[Size], given: dict[str, Size]) -> dict[str, Size]:
    """The size of every named axis."""
    found = dict(given)
    for group, size in zip(side, shape):
        free = [axis for axis in group if isinstance(axis, str) and axis not in given]
        known = kit.product([given.get(axis, 1) if isinstance(axis, str) else axis for axis in group])
        title = f"({' '.join(map(str, group))})"
        if len(free) > 1:
            raise refuse(f"in {title} the sizes of {' and '.join(free)} cannot both be worked out")
        if not free:
            kit.same_size(size, known, f"{title} is {known}, but the input has {size} there", RuntimeError)
        elif known != 0 and kit.equal(size % known, 0) is False:
            raise refuse(f"an axis of {size} cannot be split into {title}: it does not divide by {known}", size, known)
        else:
            found[free[0]] = size // known if known != 0 else UNKNOWN
    return found
