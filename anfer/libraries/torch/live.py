"""The objects of a PyTorch that is running, as `anfer.infer` is given them. They are read, and never changed."""

from __future__ import annotations

import functools
import sys
from typing import Any

from anfer import kit
from anfer.kit import ANY, DType, Tensor, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.nn.module import Module
from anfer.libraries.torch.tensors.attributes import DEVICE
from anfer.libraries.torch.values import PARAMETER, TORCH, sizes_value

_DTYPES = {f"torch.{names.split()[0]}": kit.DTYPES[short] for short, names in dtypes.NAMES.items()}
_HOOKS = ("_forward_hooks", "_forward_pre_hooks")
_RESCALING = ("torch.nn.utils.spectral_norm", "torch.nn.utils.weight_norm")  # their hooks only rescale a weight
_OPTIONS, _SIZES = frozenset({int, bool, type(None)}), frozenset({int})


@functools.cache
def _internals() -> frozenset[str]:
    """With the weak references that a recurrent layer keeps to its weights."""
    return frozenset({*vars(sys.modules["torch"].nn.Module()), "_flat_weight_refs"}) - {"training"}


@functools.cache
def _dtype_of(real: Any) -> DType | None:
    return _DTYPES.get(str(real))


def _type_of(real: Any) -> Value:
    library, kind = sys.modules["torch"], type(real)
    if kind is library.device:
        return DEVICE
    if kind is library.Size:
        return sizes_value(real)
    if (
        not (kind is library.nn.Parameter or kind is library.Tensor)
        or real.layout is not library.strided
        or real.is_nested
    ):
        return ANY
    layout, subclass = () if real.is_contiguous() else None, "" if kind is library.Tensor else PARAMETER
    return Tensor(_dtype_of(real.dtype), tuple(real.shape), TORCH, (), layout, subclass)


def _is_adjusted() -> bool:
    library = sys.modules["torch"]
    return library.get_default_dtype() is not library.float32 or any(map(library.is_autocast_enabled, ("cpu", "cuda")))


_option, _sizes = functools.lru_cache(typed=True)(kit.Const), functools.lru_cache(sizes_value)


def _typed(field: Any) -> Any:
    """Layers repeat a few options and sizes, whose types are quicker to look up than to work out."""
    if (kind := type(field)) in _OPTIONS:
        return _option(field)
    return _sizes(field) if kind is tuple and _SIZES.issuperset(map(type, field)) else field


def _fields(real: Any) -> dict[str, Any] | None:
    """None if a hook may change what the module gives."""
    library, own, internals = sys.modules["torch"], vars(real), _internals()
    shared = vars(library.nn.modules.module)
    if "_modules" not in own or any(shared[f"_global{name}"] for name in _HOOKS):
        return None
    if any(type(hook).__module__ not in _RESCALING for name in _HOOKS for hook in own[name].values()):
        return None
    fields = {name: _typed(own[name]) for name in own.keys() - internals}
    for name, each in (own["_parameters"] | own["_buffers"]).items():
        fields[name] = kit.NONE if each is None else each if (found := _type_of(each)) is ANY else found
    fields |= own["_modules"]
    if isinstance(real, library.nn.Sequential | library.nn.ModuleList | library.nn.ParameterList):
        return {name: each for name, each in fields.items() if not name.isdigit()} | {"_layers": list(real)}
    return fields | {"_submodules": tuple(own["_modules"])}


TORCH.type_of_live, TORCH.is_adjusted = _type_of, _is_adjusted
Module.__live_fields__ = _fields
