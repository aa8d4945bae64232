"""Types and names, as every display writes them."""

from anfer import limits
from anfer.analysis.lattice.notation import describe, show
from anfer.analysis.lattice.values import Const, Items, Record, Shaped, Symbolic, Union, Value, inside
from anfer.ir.source import Source


def clipped(text: str, length: int = limits.SHOWN_CHARACTERS) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def abridged(value: Value, room: int = limits.SHOWN_PARTS) -> Value:
    """A value of about that weight, with `...` for the later items of long containers."""
    if value.weight <= room:
        return value
    if not isinstance(value, Items | Record):
        return value if isinstance(value, Union) else value.map(lambda part: abridged(part, room // len(value.parts)))
    kept: list[Value] = []
    while room > 0 and len(kept) < len(value.parts):
        part = value.parts[len(kept)]
        kept.append(abridged(part, room))
        room -= part.weight
    rest = (Const(...),) * (len(kept) < len(value.parts))
    if isinstance(value, Items):
        return Items(value.kind, (*kept, *rest))
    return Record((*value.keys[: len(kept)], *rest), (*kept, *rest))


def type_text(value: Value) -> str:
    """The notation, except that an array of unknown dtype keeps its shape, and a size or a shape its names."""
    is_sizes = all(type(part) in (Symbolic, Const) for part in (value.items if type(value) is Items else [value]))
    exact = is_sizes and any(type(part) is Symbolic for part in inside(value))
    text = describe(value) if isinstance(value, Shaped) else show(abridged(value), exact)
    return clipped(" · ".join([text, *_facts(value)]))


def _facts(value: Value) -> list[str]:
    """What the user's own domains know of a number or an array."""
    known = facts.known if (facts := getattr(value, "facts", None)) else ()
    return sorted(f"{type(domain).__name__}: {fact}" for domain, fact in known)


def source_name(source: Source) -> str:
    return source.path if source.cell is None else f"{source.path}, cell {source.cell}"
