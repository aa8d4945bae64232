"""Python's own operations, containers and standard library."""

from anfer.ops.python import containers, strings, syntax  # noqa: F401
from anfer.ops.python import definitions, records  # noqa: F401
