"""What a `def` tells of its function, besides the body."""

from attrs import frozen

from anfer.ir.graph import Signature


@frozen
class Header(Signature):
    """A signature with the `__qualname__` and the `__doc__` that the function has as a value."""

    qualified_name: str = ""
    doc: str | None = None
