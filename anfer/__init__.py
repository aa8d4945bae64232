"""Types, shapes, rewrites and gradients for plain Python and NumPy."""

from anfer.api import const, infer, spec, typeof
from anfer.ir.errors import AnferError, Diagnostic

__all__ = ["AnferError", "Diagnostic", "const", "infer", "spec", "typeof"]
