"""What a `def` tells of its function, besides the body."""

from types import CodeType
from typing import Any

from attrs import frozen

from anfer.ir.graph import Signature


@frozen(eq=False)
class Annotations:
    """Computes `__annotations__`. Only unknown code reads them, so the analysis leaves that to run time."""

    code: CodeType  # of a dict, in which `_captured` is the tuple that the closure captured
    globals: dict[str, Any]

    def __call__(self, captured: tuple[Any, ...]) -> Any:
        return eval(self.code, self.globals, {"_captured": captured})


@frozen
class Header(Signature):
    """A signature with the `__qualname__`, the `__doc__` and the annotations that the function has as a value."""

    qualified_name: str = ""
    doc: str | None = None
    annotations: Annotations | None = None
