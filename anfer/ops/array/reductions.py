"""Operations along axes: reductions, scans and sorting."""

from anfer.analysis.lattice.values import Value
from anfer.ir.primitive import always, never
from anfer.ir.traits import Trait
from anfer.ops.array.declaring import I64, as_axes, as_tensor, declare, tensor
from anfer.ops.array.shapes import reduced


def _reduction(name: str, kinds: str, needs_one: bool = False, gives_position: bool = False) -> None:
    """The axes go. `needs_one` says that it has no value for no elements."""

    def rule(x: Value, axes: Value) -> Value:
        dtype, shape = as_tensor(x, kinds)
        return tensor(
            I64 if gives_position else dtype, reduced(name, shape, as_axes(axes, len(shape)), False, needs_one)
        )

    declare(name, rule, Trait.REDUCTION, raises=always if needs_one else never)


def _along_axis(name: str, kinds: str, gives_position: bool = False) -> None:
    def rule(x: Value, axis: Value) -> Value:
        dtype, shape = as_tensor(x, kinds)
        as_axes(axis, len(shape))
        return tensor(I64 if gives_position else dtype, shape)

    declare(name, rule)


_reduction("reduce_sum", "iufc")
_reduction("reduce_prod", "iufc")
_reduction("reduce_max", "biuf", needs_one=True)
_reduction("reduce_min", "biuf", needs_one=True)
_reduction("argmax", "biuf", needs_one=True, gives_position=True)  # along one axis; the first, and NaN wins
_reduction("argmin", "biuf", needs_one=True, gives_position=True)

_along_axis("cumsum", "iufc")
_along_axis("cumprod", "iufc")
_along_axis("cummax", "biuf")
_along_axis("cummin", "biuf")
_along_axis("sort", "biuf")  # ascending and stable, with NaN last
_along_axis("argsort", "biuf", gives_position=True)
