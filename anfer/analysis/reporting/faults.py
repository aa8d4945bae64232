"""How an inference rule says that an application must fail, or that it cannot tell."""

from collections.abc import Sequence

from anfer.analysis.lattice.sizes import Size
from anfer.ir.graph import Node
from anfer.ir.source import NOWHERE, Span


class Fault(Exception):
    """The application raises `exception` for all operands of these types.

    `sizes` are the two that clash, if any; the engine adds where each came from.
    """

    fallback: Span = NOWHERE  # where to point, if the application is in no source
    operands: Sequence[Node] = ()  # those of the step that failed, if the application has several

    def __init__(self, exception: type[BaseException], code: str, message: str, sizes: tuple[Size, ...] = ()) -> None:
        super().__init__(message)
        self.exception, self.code, self.message, self.sizes = exception, code, message, sizes


class OutOfBounds(Fault):
    """A position lies past the end of an array's axis."""


class Unknown(Exception):
    """The rule does not model these operands, so the result is `Any`. The argument is the reason."""


class Lesson(Unknown):
    """The application succeeds only if an identity is a certain size. The engine notes that, and asks again."""

    def __init__(self, solution: dict[str, Size]) -> None:
        super().__init__("it depends on a size that is not known")
        self.solution = solution
