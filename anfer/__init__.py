"""Types, shapes, rewrites and gradients for plain Python and NumPy."""

from anfer.api import const, infer, spec, typeof
from anfer.checking import check
from anfer.ir.errors import AnferError, Diagnostic
from anfer.results import Analysis

__all__ = ["Analysis", "AnferError", "Diagnostic", "check", "const", "infer", "spec", "typeof"]
