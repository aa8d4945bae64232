"""Python's own operations, containers and standard library."""

from anfer.ops.python import (  # noqa: F401  # noqa: F401  # noqa: F401
    containers,
    definitions,
    mappings,
    mathematics,
    numpy_callbacks,
    records,
    reflection,
    strings,
    syntax,
    system,
)
