"""Modules that tell the optimizer about a language's primitives. They are imported with it."""

RULEBOOKS: list[str] = []
ROUNDING_RULEBOOKS: list[str] = []  # these are imported only when their rules are asked for
