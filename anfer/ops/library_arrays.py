"""Describing a library that has arrays of its own. docs/libraries.md is the guide."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from anfer.analysis.context import RuleContext
from anfer.analysis.control.narrowing import refine
from anfer.analysis.frames import USUAL_DTYPES
from anfer.analysis.lattice.dialects import BY_NAME, Dialect, DType
from anfer.analysis.lattice.order import includes, join
from anfer.analysis.lattice.sizes import Size, has_no_number
from anfer.analysis.lattice.values import ANY, NONE, Many, Opaque, Shaped, Value, members
from anfer.analysis.services.objects import retype_arrays
from anfer.ir import spelling
from anfer.ir.graph import Node
from anfer.ir.primitive import Primitive
from anfer.ops.libraries import intrinsic
from anfer.ops.python.library import world_of
from anfer.ops.python.protocols.generators import Headed
from anfer.ops.python.protocols.iteration import Tailed, iterator


class ArrayLibrary(Dialect):
    """The dialect of a library that is described by rules, and never imported. Programs leave its arrays unknown."""

    type_of_live: Callable[[Any], Value]  # for an object of the running library. `ANY` if it is no plain array
    is_adjusted: Callable[[], bool]  # whether the running library has been told to use other dtypes

    def __init__(self, name: str, adjustable: Collection[DType] = ()) -> None:
        Dialect.__init__(self, name, adjustable=adjustable)
        self.type_of_live, self.is_adjusted = lambda real: ANY, lambda: False
        BY_NAME[name] = self

    def method(self, name: str, rule: Primitive, of_shapes: bool = False) -> None:
        rule.spelling = spelling.Method(name)
        (self.shape_members if of_shapes else self.members)[name] = rule

    def attribute(self, name: str, rule: Primitive) -> None:
        rule.spelling, self.members[name] = spelling.Attribute(name), rule


@intrinsic
def doubt_dtypes(context: RuleContext) -> Value:
    """The library is told to compute in other dtypes, so no result is known to have an adjustable one."""
    context.refute(USUAL_DTYPES, relied_on=not context.is_refuted(USUAL_DTYPES))
    return NONE


def change_form(context: RuleContext, array: Node, new: Value) -> None:
    """An operation changes the shape or the dtype of an array in place."""
    old = array.type_as(Shaped)
    if not includes(old, new) and old not in members(new):
        for form in members(new):
            retype_arrays(context, old, form if isinstance(form, Shaped) else old.with_shape(None))
        refine(context, array, new)


def batches(context: RuleContext, count: Size, usual: Value, last: Value) -> Value:
    """An iterator over new objects with these contents. If the count is unknown, `check` follows a run with several."""
    items: Value = Many(tuple, join(usual, last), count)
    if usual is not last and not has_no_number(count):
        items = Opaque(Tailed, (Many(tuple, usual, count - 1), last))
    elif usual is not last and getattr(world_of(context), "lenient", False):
        items = Opaque(Headed, (usual, items))
    return iterator(context, context.materialise(items))


class Layer(NamedTuple):
    """A row in the table of a model's layers."""

    title: str
    result: Value  # joined over its calls
    parameters: Size  # how many numbers it learns, with the layers in it

    @property
    def texts(self) -> tuple[str, str, str]:
        return self.title, str(self.result), format(self.parameters, "," if isinstance(self.parameters, int) else "")


def layer_table(context: RuleContext) -> dict[str, Layer] | None:
    """Where the description of a model notes a `Layer` under the path of each call. None unless that is wanted."""
    return world_of(context).layers
