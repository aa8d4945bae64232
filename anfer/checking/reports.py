"""What the check of one file gives."""

from pathlib import Path

from attrs import Factory, frozen

from anfer.checking.losses import Coverage
from anfer.disk import Read
from anfer.ir.errors import Diagnostic

Place = tuple[int | None, int, int]  # a cell, a line and an offset


@frozen
class FileReport:
    path: Path
    lines: int
    diagnostics: list[Diagnostic]
    coverage: Coverage = Factory(Coverage)
    strict: bool = False
    suspects: frozenset[Place] = frozenset()  # the functions in which something was found
    reads: frozenset[Read] = frozenset()  # all that it depends on, if it is to be cached

    @property
    def fails(self) -> bool:
        return any(
            each.severity == "error" or (self.strict and each.severity == "warning") for each in self.diagnostics
        )
