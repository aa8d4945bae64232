"""Python's own operations, containers and standard library."""

from anfer.ops.python import numpy_callbacks  # noqa: F401
from anfer.ops.python.builtins import containers, mappings, reflection, strings  # noqa: F401
from anfer.ops.python.objects import definitions, records  # noqa: F401
from anfer.ops.python.protocols import contexts, spreading, syntax, truth  # noqa: F401
from anfer.ops.python.stdlib import mathematics, system  # noqa: F401
