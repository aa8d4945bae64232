"""`math` and `cmath`. A function has the gradient of the ufunc that it resembles."""

import cmath
import operator
from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.values import ANY, BOOL, COMPLEX, FLOAT, INT, Value, integer, size_of, tuple_of
from anfer.analysis.reporting.faults import Fault
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY, always
from anfer.ir.schema import positional_count
from anfer.ops.declare import differentiates, function
from anfer.ops.numpy.common.operands import may_be_any_object
from anfer.ops.originals import math, np
from anfer.ops.python.builtins.folds import fold_items
from anfer.ops.python.builtins.scalars import FLAT, declare_folding
from anfer.ops.python.evaluation import evaluate, unless_folded, unless_real
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import CONVERTING, GATHERS, READS, honours, may_call_methods
from anfer.ops.python.protocols.iteration import collect

_TOTAL = {"atan", "atan2", "asinh", "tanh", "cbrt", "fabs", "copysign", "degrees", "radians", "erf", "erfc", "hypot"}
_UFUNCS = {
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2", "expm1", "log2", "log10")},
    **{name: name for name in ("log1p", "sqrt", "cbrt", "fabs", "copysign", "degrees", "radians", "fmod", "ldexp")},
    **{name: f"arc{name[1:]}" for name in ("asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh")},
    "pow": "power",
}

for _name in (*_UFUNCS, "log", "hypot", "erf", "erfc", "gamma", "lgamma", "remainder", "nextafter", "ulp"):
    _op = declare_folding(getattr(math, _name), FLOAT, raises=unless_real if _name in _TOTAL else unless_folded)
    if _name in _UFUNCS:
        _ufunc = BY_KEY[f"numpy.{_UFUNCS[_name]}"]
        _op.gradient, _op.like = _ufunc.gradient, _ufunc.like or _ufunc
for _test in (math.isnan, math.isinf, math.isfinite):
    declare_folding(_test, BOOL, raises=unless_real, gradient=FLAT)
for _whole in (math.gcd, math.lcm, math.isqrt):
    declare_folding(_whole, INT)
for _count in (math.factorial, math.comb, math.perm):
    declare_folding(_count, INT, grows=True)
declare_folding(math.isclose, BOOL, gradient=FLAT)
declare_folding(math.frexp, tuple_of(FLOAT, INT))
declare_folding(math.modf, tuple_of(FLOAT, FLOAT))

for _result, _names in {
    COMPLEX: "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh rect",
    BOOL: "isnan isinf isfinite isclose",
    FLOAT: "phase",
    tuple_of(FLOAT, FLOAT): "polar",
}.items():
    for _name in _names.split():
        declare_folding(getattr(cmath, _name), _result, like=BY_KEY.get(f"numpy.{_UFUNCS.get(_name, _name)}"))


@differentiates(BY_KEY["math.log"], 0)
def _(g: Any, out: Any, x: Any, base: Any = None) -> Any:
    return g / x if base is None else g / (x * np.log(base))


@differentiates(BY_KEY["math.log"], 1)
def _(g: Any, out: Any, x: Any, base: Any) -> Any:
    return -g * out / (base * np.log(base))


@differentiates(BY_KEY["math.hypot"], "*")
def _(position: int, g: Any, out: Any, *sides: Any) -> Any:
    return g * sides[position] / (out + (out == 0))  # the derivative at the origin is taken as 0


@differentiates(BY_KEY["math.erf"])
def _erf_vjp(g: Any, out: Any, x: Any) -> Any:
    return g * (2 / math.sqrt(math.pi)) * np.exp(-x * x)


@differentiates(BY_KEY["math.erfc"])
def _(g: Any, out: Any, x: Any) -> Any:
    return -_erf_vjp(g, out, x)


def _declare_rounding(run: Any) -> None:
    @function(run, raises=unless_folded, gradient=FLAT)
    def rounding(x: Value, /) -> Value:
        if x is ANY or class_of(x) or may_be_any_object(x):  # its method may return anything
            return ANY
        # A NumPy integer passes through a float, which changes a large one.
        size = size_of(x) if not hasattr(x, "dtype") else None
        return (evaluate(f"{run.__name__}()", run, [x]) or INT) if size is None else integer(size)

    honours(rounding, (*CONVERTING, f"__{run.__name__}__"))


for _rounding in (math.floor, math.ceil, math.trunc):
    _declare_rounding(_rounding)


def _declare_float_of_items(run: Any) -> None:
    @function(run, kind="stateful_eval", effects=READS, raises=always)
    def rule(context: RuleContext, *iterables: Value) -> Step[Value]:
        gathered = []
        for iterable in iterables:
            gathered.append((yield from collect(context, iterable)))
        yield from may_call_methods(context, gathered, CONVERTING)
        return evaluate(f"{run.__name__}()", run, gathered) or FLOAT


_declare_float_of_items(math.fsum)
_declare_float_of_items(math.dist)


@function(math.prod, kind="elaborate", effects=GATHERS, raises=always)
def prod(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if positional_count(args, keywords) > 1:
        raise Fault(TypeError, "arity", "prod() takes its start by name")
    return fold_items(context, prod, operator.mul, 1, args, keywords)
