"""The sizes in values: giving the unknown ones an identity, replacing them, and forgetting identities again."""

from collections.abc import Callable, Mapping

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import INT, Array, Items, Many, Shaped, Symbolic, Tensor, Value, integer


def map_sizes(value: Value, change: Callable[[Size], Size]) -> Value:
    match value:
        case Symbolic(size):
            return integer(change(size))
        case Array(dtype, shape, scalar, known, facts, last):
            number = known and map_sizes(known, change)
            shape, last = shape and tuple(map(change, shape)), tuple(map(change, last))
            return Array(dtype, shape, scalar, None if number is INT else number, facts, last)  # type: ignore[arg-type]
        case Tensor(dtype, shape, dialect, last, strides, subclass):
            shape, strides = (each and tuple(map(change, each)) for each in (shape, strides))
            return Tensor(dtype, shape, dialect, tuple(map(change, last)), strides, subclass)
        case Many(kind, item, length):
            return Many(kind, map_sizes(item, change), change(length))
    return value.map(lambda part: map_sizes(part, change) if names_in(part) else part)


@remembered
def names_in(value: Value) -> frozenset[str]:
    """The named sizes and the identities that it mentions."""
    own: tuple[Size, ...] = ()
    match value:
        case Symbolic(size) | Many(_, _, size) | Array(_, _, _, Symbolic(size)):
            own = (size,)
        case Shaped(_, shape):
            own = (shape or value.last) + (getattr(value, "strides", None) or ())
    return frozenset().union(*map(sizes.names, own), *map(names_in, value.parts))


@remembered
def identities_in(value: Value) -> frozenset[str]:
    return frozenset(filter(sizes.is_identity, names_in(value)))


def substitute(value: Value, solution: Mapping[str, Size]) -> Value:
    """The value with named sizes replaced."""
    if names_in(value).isdisjoint(solution):
        return value
    return map_sizes(value, lambda size: sizes.substitute(size, solution))


@remembered
def anonymous(value: Value) -> Value:
    """The value as users see it: with no identities or strides, and no last sizes where the rank is unknown."""
    if isinstance(value, Shaped):
        value = value.with_shape(value.shape)
    value = value.map(anonymous) if any(anonymous(part) is not part for part in value.parts) else value
    return substitute(value, dict.fromkeys(identities_in(value), UNKNOWN))


@remembered
def lacks_identity(value: Value) -> bool:
    """Whether it is, or is a tuple that holds, one array with a size that is neither known nor has an identity."""
    if type(value) is Items:
        return any(map(lacks_identity, value.items))
    return isinstance(value, Shaped) and UNKNOWN in (value.shape or ())


def identified(value: Value, new_identity: Callable[[], Size]) -> Value:
    if not lacks_identity(value):
        return value
    if type(value) is Items:
        return value.map(lambda item: identified(item, new_identity))
    return map_sizes(value, lambda size: new_identity() if size is UNKNOWN else size)
