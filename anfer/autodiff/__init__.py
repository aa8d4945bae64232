"""Reverse-mode differentiation of typed programs. docs/gradients.md gives the scheme."""

from anfer.autodiff.expansion import expand

__all__ = ["expand"]
