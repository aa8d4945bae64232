"""The arguments of a plot. They may hold text or dates, so they are read more loosely than NumPy's operands."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from anfer import kit

_VIEWS = (type(vars().keys()), type(vars().values()))


class Data(NamedTuple):
    sizes: tuple[kit.Size, ...] = ()
    is_whole: bool = False  # no further axes follow these
    kind: str | None = None  # of its dtype, such as "f", or "U" for text
    value: kit.Value = kit.ANY

    @property
    def shape(self) -> kit.Shape:
        return self.sizes if self.is_whole else None

    @property
    def rank(self) -> int | None:
        return len(self.sizes) if self.is_whole else None

    @property
    def size(self) -> kit.Size:
        return kit.product(self.sizes) if self.is_whole else kit.UNKNOWN

    @property
    def length(self) -> kit.Size:
        """A scalar counts as one item."""
        return self.sizes[0] if self.sizes else self.size

    @property
    def is_string(self) -> bool | None:
        return self.kind == "U" if self.rank == 0 and self.kind else False if self.sizes else None

    def __str__(self) -> str:
        return kit.show_shape(self.sizes) if self.is_whole else f"[{', '.join([*map(str, self.sizes), '...'])}]"


ABSENT = Data(value=kit.NONE)


def data_of(context: kit.RuleContext, value: kit.Value) -> kit.Step[Data]:
    found = yield from _read(context, value, ())
    return found._replace(value=context.load(value))


def _read(context: kit.RuleContext, value: kit.Value, around: tuple[kit.Value, ...]) -> kit.Step[Data]:
    """`around` are the lists that hold the value, one of which it may be."""
    if len(options := kit.members(value)) != 1:
        return (yield from _read_all(context, options, around))
    match contents := context.load(value):
        case kit.Array(dtype, shape) | kit.Tensor(dtype, shape):
            return Data(shape or (), shape is not None, None if dtype is None else dtype.kind)
        case kit.Items(kind) | kit.Many(kind) if kind in (list, tuple) and value not in around:
            length = len(contents.items) if isinstance(contents, kit.Items) else contents.length
            item = yield from _read_all(context, contents.parts, (*around, value))
            if item.sizes and not kit.less(0, length):  # an empty list has no further axes
                return Data((length,))
            return Data((length, *item.sizes), item.is_whole or length == 0, item.kind)
        case kit.Opaque(kind) if kind is range or kind in _VIEWS:
            count = kit.size_of((yield from context.call_values(context.constant(len).type, value)))
            return Data((kit.UNKNOWN if count is None else count,), kind is range, "i" if kind is range else None)
        case kit.Instance(cls) if cls.is_described:
            array = yield from context.call_values(context.constant(np.asarray).type, value)
            return (yield from _read(context, array, around))
    scalar = kit.scalar_kind(contents)
    return Data((), True, np.dtype(scalar).kind) if scalar else Data()


def _read_all(context: kit.RuleContext, values: Sequence[kit.Value], around: tuple[kit.Value, ...]) -> kit.Step[Data]:
    """What the values have in common."""
    found = []
    for value in dict.fromkeys(values):
        found.append((yield from _read(context, value, around)))
    sizes = tuple(_agreed(axis, kit.UNKNOWN) for axis in zip(*[each.sizes for each in found]))
    is_whole = _agreed([each.rank for each in found], None) is not None
    return Data(sizes, is_whole, _agreed([each.kind and each.kind.replace("i", "f") for each in found], None))


def _agreed(answers: Sequence[Any], otherwise: Any) -> Any:
    return answers[0] if len(set(answers)) == 1 else otherwise


def differ(a: kit.Size, b: kit.Size) -> bool:
    return kit.equal(a, b) is False


def same(a: kit.Size, b: kit.Size, problem: str, exception: type[Exception] = ValueError) -> kit.Size:
    """Like `kit.same_size`, but it teaches nothing, since the call may be meant for another kind of Axes."""
    try:
        return kit.same_size(a, b, problem, exception)
    except kit.Unknown:
        return b if isinstance(b, int) else a


def refuse(problem: str, *sizes: kit.Size, exception: type[Exception] = ValueError) -> NoReturn:
    raise kit.Fault(exception, "shape", problem, sizes)


def need_rank(data: Data, name: str, *ranks: int, exception: type[Exception] = ValueError) -> None:
    if len(data.sizes) > max(ranks) or data.rank not in (*ranks, None):
        wanted = " or ".join(f"{rank}-D" for rank in ranks if rank)
        refuse(f"{name} must be {wanted}, but has shape {data}", exception=exception)


def need_count(data: Data, name: str, count: kit.Size, counted: str) -> None:
    """A sequence, if it is given, has one item for each of the things counted."""
    if data.sizes and data.rank in (1, None):
        same(data.length, count, f"{name} has {data.length} items, but there are {count} {counted}")


def broadcast(**named: Data) -> kit.Shape:
    """The shape to which those of known rank broadcast."""
    shapes = {name: data.sizes for name, data in named.items() if data.is_whole}
    try:
        return kit.broadcast(*shapes.values())
    except kit.Fault as fault:
        listed = " and ".join(f"{name} {kit.show_shape(shape)}" for name, shape in shapes.items() if shape)
        raise kit.Fault(ValueError, "broadcast", f"the shapes of {listed} do not broadcast", fault.sizes) from None


def need_fit(data: Data, target: tuple[kit.Size, ...], problem: str) -> None:
    try:
        kit.check_fits(data.shape, target)
    except kit.Fault as fault:
        refuse(problem, *fault.sizes)


def flattened(data: Data) -> Data:
    return Data((data.size,), True)
