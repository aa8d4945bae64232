"""Declaring SciPy's functions of arrays, which have many options that change no type.

    @rule(linalg, "a | overwrite_a check_finite * assume_a lower", "inv")
    def inverse(a: Value) -> Value: ...

The string has the real function's parameters: the optional ones follow `|`, and the keyword-only ones `*`. The rule
gets those that it names, so one rule can serve functions that order them differently. `**options` gets the rest.
"""

import functools
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import FALSE, NONE, Value

Rule = Callable[..., Any]
_IGNORED_BY_GRADIENTS = ("check_finite", "overwrite_", "lapack_driver", "driver", "lwork")


def rule(
    library: kit.Library, parameters: str, names: str = "", fresh: bool = False, converts: bool = True
) -> Callable[[Rule], Any]:
    """Decorate the rule of the functions `names`, or else of its namesake. It may ask for their `name` too.

    `fresh` says that the result shares no memory with an argument. In corner cases SciPy often hands back its input.
    """

    def declare(infer: Rule) -> Any:
        wanted = signature(infer).parameters
        real = _signature(parameters, {name: p.default for name, p in wanted.items() if p.default is not p.empty})
        effects = functools.partial(_effects, fresh)
        for name in names.split() or [infer.__name__]:
            op = library.rule(name, converts, effects=effects)(_adapted(infer, name, real, tuple(wanted)))
        return op

    return declare


def _signature(parameters: str, defaults: dict[str, Value]) -> Signature:
    positional, _, keywords = parameters.partition("*")
    required, _, optional = positional.partition("|")
    either, named = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    return Signature(
        [
            *(Parameter(name, either) for name in required.split()),
            *(Parameter(name, either, default=defaults.get(name, NONE)) for name in optional.split()),
            *(Parameter(name, named, default=defaults.get(name, NONE)) for name in keywords.split()),
        ]
    )


def _adapted(infer: Rule, name: str, real: Signature, wanted: tuple[str, ...]) -> Rule:
    def adapted(*args: Value, **named: Value) -> Any:
        given = {"name": name, **real.bind(*args, **named).arguments}
        if not all(map(_is_data, (*args, *named.values()))):
            raise kit.Unknown(f"{name} is given a function or an object")
        try:
            return infer(**{each: value for each, value in given.items() if each in wanted or "options" in wanted})
        except kit.Fault as fault:
            raise kit.Fault(fault.exception, fault.code, f"{name}: {fault.message}", fault.sizes) from None

    adapted.__signature__ = real  # type: ignore[attr-defined]
    return adapted


def _is_data(value: Value) -> bool:
    """Anything else may be a callback, as `detrend=` takes one."""
    if isinstance(value, kit.Const):
        return not callable(value.value) or _is_dtype(value)
    if isinstance(value, kit.Items | kit.Many) or len(kit.members(value)) > 1:
        return all(map(_is_data, value.parts))
    is_plain = isinstance(value, kit.Array) or kit.scalar_kind(value) or getattr(value, "kind", None) is range
    return bool(is_plain) or value is kit.ANY or not kit.members(value)


def _is_dtype(value: Value) -> bool:
    return isinstance(value, kit.Const) and isinstance(value.value, type | np.dtype | str)


def _effects(fresh: bool, arguments: Any) -> kit.Effects:
    everything = tuple(range(len(arguments.values)))
    given = {name: arguments.values[at] for name, at in arguments.positions.items()}
    if any(name.startswith("overwrite_") and value is not FALSE for name, value in given.items()):
        return kit.Effects(writes=everything, aliases=everything)
    outputs = [name for name in ("out", "output") if given.get(name, NONE) is not NONE and not _is_dtype(given[name])]
    written = tuple(arguments.positions[name] for name in outputs)
    return kit.Effects(writes=written, aliases=written if fresh else everything)


def gradient(op: Any, *operands: str) -> Callable[[Rule], Rule]:
    """Decorate `vjp(position, g, out, *operands, **options)`. A call with an option that it lacks has no gradient."""

    def attach(vjp: Rule) -> Rule:
        @kit.differentiates_arrays(op, *operands, broadcasts=len(operands) > 1)
        def without_hints(*args: Any, **options: Any) -> Any:
            return vjp(*args, **{name: v for name, v in options.items() if not name.startswith(_IGNORED_BY_GRADIENTS)})

        return vjp

    return attach
