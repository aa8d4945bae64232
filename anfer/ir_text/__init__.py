"""The text form of typed graphs. It has Python's syntax so that `ast` can parse it; docs/ir.md describes it."""

from anfer.ir_text.printer import show_ir
from anfer.ir_text.reader import read_ir

__all__ = ["read_ir", "show_ir"]
