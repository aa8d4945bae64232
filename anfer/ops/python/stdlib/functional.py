"""The helpers of `functools` and `operator`."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure, Partial, PrimitiveFunction
from anfer.analysis.lattice.values import Value, concrete, integer, is_constant
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import Builder, core
from anfer.ir.graph import Node
from anfer.ir.primitive import EVERY, HOLDS, Effects, always, never
from anfer.ir.traits import Trait
from anfer.ops.declare import function
from anfer.ops.numpy.common.operands import as_size
from anfer.ops.python.builtins.scalars import FLAT, abs_, bool_
from anfer.ops.python.protocols.callbacks import CONVERTING, Model, honours, model_function
from anfer.ops.python.protocols.truth import in_


@function(
    functools.update_wrapper,
    kind="stateful_eval",
    effects=Effects(aliases=EVERY, world=True),
    raises=always,
    traits={Trait.MOVES},
)
def update_wrapper(context: RuleContext, wrapper: Value, wrapped: Value) -> Value:
    if not isinstance(wrapper, Closure):
        raise Unknown("the wrapper is not a plain function")
    if wrapped not in context.reach(wrapper):  # otherwise `__wrapped__` is a link that is not followed
        context.escape(wrapped)
    return wrapper


@function(functools.wraps, kind="stateful_eval", splits=(), effects=HOLDS, raises=never, traits={Trait.MOVES})
def wraps(context: RuleContext, wrapped: Value) -> Value:
    return Partial(PrimitiveFunction(update_wrapper), (wrapped,), ("wrapped",), False)


@function(operator.index, path="operator:index", raises=always, gradient=FLAT)
def index(a: Value, /) -> Value:
    return integer(as_size(a, "an index"))


honours(index, CONVERTING)


def _declare_alias(run: Any, like: Any, order: int = 1) -> None:
    @function(
        run,
        path=f"operator:{run.__name__}",
        kind="elaborate",
        splits=(),
        effects=like.effects,
        raises=always,
        gradient=like.gradient,
    )
    def alias(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        if keywords:
            raise Unknown(f"{run.__name__}() takes no keywords")
        return context.apply(like, args[::order])


_declare_alias(operator.abs, abs_)
_declare_alias(operator.truth, bool_)
_declare_alias(operator.contains, in_, order=-1)


def _item(builder: Builder, owner: Node, key: object) -> Node:
    return builder.apply(operator.getitem, owner, key)


def _attribute(builder: Builder, owner: Node, path: object) -> Node:
    if not isinstance(path, str) or not all(name.isidentifier() for name in path.split(".")):
        raise Unknown("the name of the attribute is not known")
    for name in path.split("."):
        owner = builder.apply(core.attribute, owner, name)
    return owner


def _declare_getter(run: Any, read: Model) -> None:
    @function(run, kind="elaborate", splits=(), effects=HOLDS, raises=never)
    def getter(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
        """It is typed as the function that one would write in its place."""
        keys = tuple(arg.type for arg in args)
        if keywords or not keys or not all(map(is_constant, keys)):
            raise Unknown(f"the keys of {run.__name__}() are not constants")

        def model(builder: Builder, owner: Node) -> Node:
            parts = [read(builder, owner, concrete(key)) for key in keys]
            return parts[0] if len(parts) == 1 else builder.apply(core.make_tuple, *parts)

        written = model_function(context, run.__name__, model, 1, variant=keys)
        # The program keeps the real getter, typed as the model. Under a gradient it gets the model itself, since there
        # calls are dispatched by a function's code.
        return written if context.site().dispatching else context.residualize(getter, args, written.type)


_declare_getter(operator.itemgetter, _item)
_declare_getter(operator.attrgetter, _attribute)
