"""Python's own operations, containers and standard library."""

from anfer.ops.python import (  # noqa: F401
    containers,
    contexts,
    definitions,
    mappings,
    mathematics,
    numpy_callbacks,
    records,
    reflection,
    spreading,
    strings,
    syntax,
    system,
    truth,
)
