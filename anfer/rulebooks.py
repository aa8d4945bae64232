"""The modules that tell the optimizer about each family of primitives. It knows them by name only."""

RULEBOOKS = ("anfer.ops.python.rewrites", "anfer.ops.numpy.rewrites")
ROUNDING_RULEBOOKS = ("anfer.ops.numpy.fast_math",)  # imported only when their rules are asked for
