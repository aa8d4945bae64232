"""Where a variable lets go of its value: at a `del`, or when it is bound anew."""

from collections.abc import Sequence

from anfer.analysis.context import Keywords, RuleContext
from anfer.analysis.effects import has_finalizer
from anfer.analysis.lattice.values import NONE
from anfer.ir.graph import Constant, Node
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
def release(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
    """It stays in the typed program only if the release could be seen."""
    value = args[0].type
    if (value.refs or has_finalizer(value)) and context.site().building and has_finalizer(context.export(value)):
        return context.residualize(release, args, NONE)
    return Constant(None, NONE)
