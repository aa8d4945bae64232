"""Settings and wrappers that leave shapes as they are."""

from __future__ import annotations

from typing import Any

from anfer import kit
from anfer.kit import ANY, RuleContext, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import op, torch
from anfer.libraries.torch.dtypes import F32


@kit.steady
class _Mode:
    """A context manager that is a decorator too."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: Any) -> None:
        pass

    def __call__(self, function: Any) -> Any:
        return function


def _mode(*args: Any, **options: Any) -> Any:
    return args[0] if args and callable(args[0]) else _Mode()


def _autocast(*args: Any, enabled: Any = True, **options: Any) -> Any:
    if enabled:
        kit.doubt_dtypes()
    return _Mode()


def _set_default(dtype: Any) -> None:
    if dtype != _FLOAT32:
        kit.doubt_dtypes()


def _unchanged(model: Any) -> Any:
    return model


def _compile(model: Any = None, *args: Any, **options: Any) -> Any:
    return _unchanged if model is None else model


def _checkpoint(
    function: Any, *args: Any, use_reentrant: Any = None, preserve_rng_state: Any = True, **named: Any
) -> Any:
    return function(*args, **named)


@kit.intrinsic
def _only_reads(context: RuleContext, *args: Value, **named: Value) -> Value:
    return ANY


_FLOAT32 = dtypes.constant_of(F32)
for _names, _member in {
    "no_grad enable_grad inference_mode set_grad_enabled autograd.set_grad_enabled autograd.no_grad": _mode,
    "autocast amp.autocast cuda.amp.autocast cpu.amp.autocast": _autocast,
    "set_default_dtype set_default_tensor_type": _set_default,
    "compile jit.script jit.trace nn.utils.weight_norm nn.utils.spectral_norm": _compile,
    "nn.utils.parametrizations.weight_norm nn.utils.parametrizations.spectral_norm": _compile,
    "jit.export jit.unused": _unchanged,
    "utils.checkpoint.checkpoint": _checkpoint,
    "save onnx.export": _only_reads,
}.items():
    torch.members |= dict.fromkeys(_names.split(), _member)


@op("torch", "is_grad_enabled")
@op("cuda backends.mps mps", "is_available")
@op("jit", "is_scripting is_tracing")
def _either() -> Value:
    return kit.BOOL
