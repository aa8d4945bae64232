"""Where a variable lets go of its value: at a `del`, or when it is bound anew."""

from collections.abc import Sequence

from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.heap.lifetimes import has_finalizer
from anfer.analysis.lattice.values import NONE
from anfer.ir.graph import Node
from anfer.ir.primitive import Effects, Gradient, never
from anfer.ir.spelling import Syntax
from anfer.ops.declare import primitive


@primitive(
    "release",
    "release",
    lambda value: None,
    Syntax("release"),
    kind="elaborate",
    splits=(),
    effects=Effects(reads=False, world=True),
    raises=never,
    gradient=Gradient(constant=True),
)
def release(engine: Engine, args: Sequence[Node], keywords: Keywords) -> Node:
    """It stays in the typed program only if the release could be seen."""
    if engine.building and has_finalizer(engine.export(args[0].type)):
        return engine.residualize(release, args, NONE)
    return engine.node_for(NONE)
