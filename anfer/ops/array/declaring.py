"""Declaring a core operation, and reading its arguments."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES, DType
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import (
    Const,
    Items,
    Shaped,
    Tensor,
    Value,
    concrete,
    is_constant,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.terms import Tracer
from anfer.ir.primitive import Gradient, Primitive, never, register
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import broadcast

B8, I64, F64 = DTYPES["b8"], DTYPES["i64"], DTYPES["f64"]
_OF_NUMBERS = {bool: B8, int: I64, float: F64, complex: DTYPES["c128"]}
_KINDS = {"b": "boolean", "i": "signed integer", "u": "unsigned integer", "f": "float", "c": "complex"}


TRACER: ContextVar[Tracer] = ContextVar("tracer")  # of the decomposition that is running


class CoreOperation(Primitive):
    """A call adds an application, even if all its arguments are constants, since its result may be a large array."""

    __slots__ = ()

    def __call__(self, *args: Any, **attributes: Any) -> Any:
        if (tracer := TRACER.get(None)) is None:
            return super().__call__(*args, **attributes)
        given = [each.name if type(each) is DType else each for each in (*args, *attributes.values())]
        result = tracer.apply(self, list(map(tracer.node, given)), tuple(attributes))
        return tuple(tracer.term(result)) if type(result.type) is Items else tracer.wrap(result)


def declare(name: str, rule: Callable[..., Value], *traits: Trait, **fields: Any) -> Primitive:
    """An operation has no code of its own. Each back end has a table of that."""
    gradient = Gradient(reason="it is a core operation; take the gradient before lowering")
    fields = {"raises": never, "traits": set(traits), "gradient": gradient, **fields}
    return register(CoreOperation(name, f"array.{name}", abstract_eval=rule, **fields))


def operation(*traits: Trait, **fields: Any) -> Callable[[Callable[..., Value]], Primitive]:
    """Decorate the rule, which gives the operation its name and its schema."""
    return lambda rule: declare(rule.__name__.rstrip("_"), rule, *traits, **fields)


def as_tensor(value: Value, kinds: str = "biufc", least_rank: int = 0) -> tuple[DType, tuple[Size, ...]]:
    """The dtype and the shape of an array of any dialect, or of a Python number."""
    number = _OF_NUMBERS.get(scalar_kind(value) or object)
    dtype, shape = (value.element, value.shape) if isinstance(value, Shaped) else (number, ())
    if dtype is None or shape is None:
        raise Unknown(f"{describe(value)} is not an array of known dtype and rank")
    if dtype.kind not in kinds:
        wanted = " or ".join(_KINDS[kind] for kind in kinds)
        raise Fault(TypeError, "type", f"a {wanted} array is needed, not {describe(value)}")
    if len(shape) < least_rank:
        raise Fault(ValueError, "shape", f"an array of rank {least_rank} or more is needed, not {describe(value)}")
    return dtype, shape


def tensor(dtype: DType, shape: Sequence[Size]) -> Tensor:
    return Tensor(dtype, tuple(shape))


def broadcast_sizes(*shapes: Sequence[Size]) -> tuple[Size, ...]:
    return broadcast(*map(tuple, shapes)) or ()


def one_dtype(*operands: Value, kinds: str = "biufc") -> DType:
    first, *others = (as_tensor(operand, kinds)[0] for operand in operands)
    if any(other != first for other in others):
        raise Fault(TypeError, "type", f"the operands must have one dtype, not {' and '.join(map(describe, operands))}")
    return first


def as_dtype(name: Value) -> DType:
    if type(name) is not Const or name.value not in DTYPES:
        raise Fault(TypeError, "type", f"{describe(name)} is not a dtype")
    return DTYPES[name.value]


def items_of(listed: Value) -> tuple[Value, ...]:
    if not isinstance(listed, Items):
        raise Unknown(f"{describe(listed)} is not a tuple of known length")
    return listed.items


def as_size(value: Value) -> Size:
    if (size := size_of(value)) is None:
        raise Fault(TypeError, "type", f"an integer is needed, not {describe(value)}")
    return size


def as_sizes(listed: Value) -> tuple[Size, ...]:
    return tuple(map(as_size, items_of(listed)))


def fixed(attribute: Value) -> Any:
    if not is_constant(attribute):
        raise Unknown(f"a constant is needed, not {describe(attribute)}")
    return concrete(attribute)


def as_axes(axes: Value, rank: int) -> tuple[int, ...]:
    """One axis or a tuple of distinct ones."""
    given = fixed(axes)
    listed = given if isinstance(given, tuple) else (given,)
    if len(set(listed)) < len(listed) or not all(axis in range(rank) for axis in listed):
        raise Fault(ValueError, "axis", f"{describe(axes)} does not name distinct axes of an array of rank {rank}")
    return listed
