"""What a tensor says of itself, and its conversions."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from anfer import kit
from anfer.kit import (
    ANY,
    FALSE,
    NONE,
    Array,
    Const,
    DType,
    Fault,
    Keywords,
    Many,
    Node,
    RuleContext,
    Shape,
    Size,
    Tensor,
    Unknown,
    Value,
)
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, op, primitive, torch
from anfer.libraries.torch.tensors.creation import LEGACY_DTYPES
from anfer.libraries.torch.values import (
    PRESUMED,
    TORCH,
    as_ranked,
    at_least,
    axis,
    refuse,
    sizes_value,
    tensor,
    with_dtype,
)


class device:
    """The kind of the `Opaque` value of a `torch.device`."""


DEVICE = kit.Opaque(device)
for _short, _names in dtypes.NAMES.items():
    torch.members |= dict.fromkeys(_names.split(), dtypes.constant_of(kit.DTYPES[_short]))
torch.members |= dict.fromkeys(("pi", "e", "inf", "nan"), kit.FLOAT)
op("torch", "device")(lambda *args, **named: DEVICE)


def attribute(names: str) -> Callable[[Rule], Rule]:
    def decorate(rule: Rule) -> Rule:
        for name in names.split():
            TORCH.attribute(name, primitive(rule, name))
        return rule

    return decorate


def _answer(value: Value) -> Rule:
    return lambda input, *args, **named: ANY if input is PRESUMED else value


attribute("device")(lambda input: DEVICE)
attribute("requires_grad is_cuda is_cpu is_leaf is_sparse is_meta")(lambda input: kit.BOOL)
op("Tensor", "is_contiguous")(_answer(kit.BOOL))
op("Tensor", "backward retain_grad")(_answer(NONE))
op("Tensor", "element_size data_ptr get_device storage_offset")(_answer(kit.INT))


@attribute("shape")
def shape(input: Tensor) -> Value:
    return Many(tuple, kit.INT) if input.shape is None else sizes_value(input.shape)


@op("Tensor")
def size(input: Tensor, dim: Size | None = None) -> Value:
    if dim is None or input.shape is None or not isinstance(dim, int):
        return shape(input) if dim is None else kit.INT
    return kit.integer(at_least(as_ranked(input), 1)[axis(dim, len(input.shape))])


@op("Tensor")
def __len__(input: Tensor) -> Value:
    return size(input, 0)


@attribute("ndim")
@op("Tensor", "dim ndimension")
def rank(input: Tensor) -> Value:
    return kit.INT if input.shape is None else Const(len(input.shape))


@op("torch Tensor")
@op("Tensor", "nelement")
def numel(input: Tensor) -> Value:
    return kit.INT if input.shape is None else kit.integer(kit.product(input.shape))


@op("torch", "Size")
def size_class(sizes: Shape = ()) -> Value:
    """A `torch.Size` is taken for a plain tuple."""
    return Many(tuple, kit.INT) if sizes is None else sizes_value(sizes)


def _count(sizes: Shape) -> Value:
    return kit.INT if sizes is None else kit.integer(kit.product(sizes))


TORCH.method("numel", primitive(_count, "numel"), of_shapes=True)


@attribute("dtype")
def dtype(input: Tensor) -> Value:
    return dtypes.constant_of(input.dtype)


@attribute("data")
def data(input: Tensor) -> Tensor:
    return with_dtype(input, input.dtype)


@attribute("grad")
def grad(input: Tensor) -> Value:
    return kit.join_all([input.with_shape(input.shape), NONE])


@attribute("real imag")
@op("torch", "real imag")
def real(input: Tensor) -> Tensor:
    return tensor(dtypes.real_of(input.dtype), input.shape)


@op("torch Tensor")
def is_floating_point(input: Tensor) -> Value:
    return kit.boolean(input.dtype.kind == "f" if input.dtype else None)


@op("torch Tensor")
def is_complex(input: Tensor) -> Value:
    return kit.boolean(input.dtype.kind == "c" if input.dtype else None)


@op("torch")
def is_tensor(obj: Value) -> Value:
    return kit.boolean(None if obj is ANY or obj is PRESUMED else type(obj) is Tensor)


def _lacking(name: str) -> Rule:
    def rule(input: Tensor) -> Value:
        if input.dtype is None:
            raise Unknown(f"{name} of an unknown object")
        raise Fault(AttributeError, "attribute", f"a tensor has no attribute {name!r}, which is NumPy's")

    return rule


NUMPY_ONLY = ("astype", "copy", "fill", "flat", "strides", "tobytes")
for _name in NUMPY_ONLY:
    TORCH.attribute(_name, kit.intrinsic(_lacking(_name), _name))


def _set_attribute(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
    """Any other attribute is read as unknown, so whatever it is given escapes."""
    owner, name, value = args
    if name.type is Const("data"):
        forms = (each if type(each) is Tensor else PRESUMED for each in kit.members(value.type))
        own = owner.type_as(Tensor)
        if not any(
            isinstance(each, Tensor) and (each.dtype, each.shape) == (own.dtype, own.shape)
            for each in kit.members(value.type)
        ):
            kit.change_form(context, owner, kit.join_all(with_dtype(each, each.dtype, own.subclass) for each in forms))
    context.escape(value.type)
    return context.node_for(NONE)


TORCH.members["__setattr__"] = kit.elaboration(_set_attribute)


# Conversions.


def target_dtype(own: DType | None, args: Sequence[Value], dtype: Value = NONE) -> DType | None:
    """What the arguments of `to` ask for, which may be a device, a dtype or another tensor."""
    wanted = [each for each in (*args, dtype) if not (each is DEVICE or each is NONE or kit.scalar_kind(each))]
    if not wanted:
        return own
    return wanted[0].dtype if type(wanted[0]) is Tensor else dtypes.named(wanted[0])


@op("Tensor", "to type_as")
def to(input: Tensor, *args: Value, dtype: Value = NONE, memory_format: Value = NONE, copy: Value = FALSE) -> Tensor:
    wanted = target_dtype(input.dtype, args, dtype)
    if wanted is input.dtype and memory_format is NONE and copy is FALSE and wanted:
        return input
    return tensor(wanted, input.shape, strides.kept(input) if memory_format is NONE else None)


def legacy_dtype(name: Value) -> DType | None:
    """Of a dtype, a class such as `torch.FloatTensor`, or the name of one."""
    text = getattr(getattr(name, "primitive", None), "name", None) or getattr(name, "value", None)
    return LEGACY_DTYPES.get(text.rpartition(".")[2]) if type(text) is str else dtypes.named(name)


@op("Tensor")
def type_(input: Tensor, dtype: Value = NONE, non_blocking: Value = FALSE) -> Value:
    return kit.STR if dtype is NONE else tensor(legacy_dtype(dtype), input.shape, strides.kept(input))


def _conversion(wanted: DType) -> Rule:
    def rule(input: Tensor, memory_format: Value = NONE) -> Tensor:
        return to(input, dtypes.constant_of(wanted), memory_format=memory_format)

    return rule


_METHODS = {"bool": "b8", "byte": "u8", "char": "i8", "short": "i16", "int": "i32", "long": "i64", "half": "f16"}
_METHODS |= {"bfloat16": "bf16", "float": "f32", "double": "f64", "cfloat": "c64", "cdouble": "c128"}
for _name, _short in _METHODS.items():
    op("Tensor", _name)(_conversion(kit.DTYPES[_short]))


@op("Tensor")
def numpy(input: Tensor, *, force: Value = FALSE) -> Value:
    return Array(kit.numpy_dtype(input.dtype), input.shape)


def _need_one_element(input: Tensor, code: str, problem: str) -> None:
    if any(kit.equal(size, 1) is False for size in input.shape or ()):
        raise refuse(f"{kit.describe(input, True)} {problem}", code=code)


def _number(dtype: DType | None) -> Value:
    kinds = {"b": kit.BOOL, "i": kit.INT, "u": kit.INT, "f": kit.FLOAT, "c": kit.COMPLEX}
    return kinds[dtype.kind] if dtype else ANY


@op("Tensor")
def item(input: Tensor) -> Value:
    _need_one_element(input, "shape", "has not exactly one element, so it cannot become a number")
    return _number(input.dtype)


@op("Tensor")
def __float__(input: Tensor) -> Value:
    item(input)
    return kit.FLOAT


@op("Tensor")
def __int__(input: Tensor) -> Value:
    item(input)
    return kit.INT


@op("Tensor")
def __bool__(input: Tensor) -> Value:
    _need_one_element(input, "truth", "has no one truth; use .any() or .all()")
    return kit.BOOL


@op("Tensor")
def tolist(input: Tensor) -> Value:
    if input.shape is None:
        return ANY
    return functools.reduce(lambda item, length: Many(list, item, length), input.shape[::-1], _number(input.dtype))
