"""Generators inside a function that is being differentiated.

Python runs a generator in turns with its consumer, out of sight of the typed program. Here it becomes a closure that
runs to its next `yield` each time it is called, and its consumers become loops of such calls. That is ordinary code,
which the gradient transform can reverse, and every effect stays in its place.

| File | Job |
|---|---|
| `protocol.py` | The closure, and how it is made and advanced. |
| `continuations.py` | Split a generator's body at its yields. |
| `consumers.py` | Restate `for`, `next`, `zip`, `list` and the like. |
"""

from anfer.ops.resumable import consumers  # noqa: F401
