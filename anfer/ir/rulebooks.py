"""Modules that tell the optimizer about a language's primitives. It imports them when it first runs."""

RULEBOOKS: list[str] = []
