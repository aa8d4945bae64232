"""Types and names, as every display writes them."""

from anfer import limits
from anfer.analysis.notation import describe, show
from anfer.analysis.values import Array, Value
from anfer.ir.source import Source


def clipped(text: str, length: int = limits.SHOWN_CHARACTERS) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def type_text(value: Value) -> str:
    """The notation, except that an array of unknown dtype keeps its shape."""
    return clipped(describe(value) if type(value) is Array else show(value))


def source_name(source: Source) -> str:
    return source.path if source.cell is None else f"{source.path}, cell {source.cell}"
