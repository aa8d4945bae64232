"""`lower`: from a typed program to core array operations, loops and branches. Every back end starts here.

It is a partial evaluator. Tuples, lists, dicts, instances, closures and views exist only while it runs. What is left is
the arithmetic, on arrays that are never written. docs/lowering.md says what a lowered program promises.

The evaluator is built up in layers: `arrays`, `joins`, `control`, `boundary`, `containers`, `shadows`, `calls` and
`interpreter`.
"""

from anfer.backend.legalize.interpreter import legalize

__all__ = ["legalize"]
