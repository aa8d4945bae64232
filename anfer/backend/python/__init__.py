"""Typed graphs to Python.

Each function goes through `usage` (what is used where), `statements` and `forms` (statements over nested expressions),
`naming` (which values share a variable, and when they are freed) and `printing`. `module` puts them together with
the imports and the `data` that they need. `positions` and `tracebacks` lead from compiled code back to the source.
"""
