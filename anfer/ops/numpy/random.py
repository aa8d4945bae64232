"""`np.random`: its functions, and the methods of `RandomState` and `Generator`. It is loaded lazily."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from numpy.random import Generator, RandomState

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    FALSE,
    INT,
    NONE,
    TRUE,
    Array,
    Const,
    Many,
    Opaque,
    Scalar,
    Union,
    Value,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import WORLD, Effects, always
from anfer.ops.array.shapes import Shape, broadcast, same_size
from anfer.ops.declare import function, method, without_gradient
from anfer.ops.numpy.common.conventions import FLOAT64, ZERO
from anfer.ops.numpy.common.operands import (
    DType,
    as_array,
    as_axis,
    as_dtype,
    as_shape,
    as_size,
    length,
    need_rank,
    result,
)
from anfer.ops.numpy.common.outputs import is_filled, stored
from anfer.ops.originals import np

Rule = Callable[..., Value]
BOTH = (RandomState, Generator)
LONG, I64 = np.dtype("long"), np.dtype(np.int64)

# Each distribution's parameters before `size`. One that ends in `=` has a default.
CONTINUOUS = {
    "a b": "beta",
    "a": "pareto power weibull",
    "df": "chisquare standard_t",
    "df nonc": "noncentral_chisquare",
    "dfnum dfden": "f",
    "dfnum dfden nonc": "noncentral_f",
    "left mode right": "triangular",
    "loc= scale=": "gumbel laplace logistic normal",
    "low= high=": "uniform",
    "mean scale": "wald",
    "mean= sigma=": "lognormal",
    "mu kappa": "vonmises",
    "scale=": "exponential rayleigh",
    "shape scale=": "gamma",
    "shape": "standard_gamma",
    "": "random random_sample standard_cauchy standard_exponential standard_normal",
}
DISCRETE = {
    "a": "zipf",
    "lam=": "poisson",
    "n p": "binomial negative_binomial",
    "ngood nbad nsample": "hypergeometric",
    "p": "geometric logseries",
}
GENERATOR_OPTIONS = {  # after `size`
    "random": "dtype= out=",
    "standard_exponential": "dtype= method= out=",
    "standard_gamma": "dtype= out=",
    "standard_normal": "dtype= out=",
}
TAKEN_NAMES = frozenset({"bytes", "gamma", "power"})  # other ops are counted and matched under these

# A parameter's name, and a function from that argument's position and type to the call's effects.
Touch = tuple[str, Callable[[int, Value], Effects]]
FILLS: Touch = "out", lambda at, _: Effects(writes=(at,), aliases=(at,), world=True)
REORDERS: Touch = "x", lambda at, _: Effects(writes=(at,), world=True)
KEEPS_EMPTY: Touch = (
    "x",
    lambda at, x: (
        Effects(aliases=(at,), world=True)
        if isinstance(x, Union) or (isinstance(x, Array) and not is_filled(x.shape))
        else WORLD
    ),
)


def _touching(name: str, touch: Callable[[int, Value], Effects], arguments: ArgumentTypes) -> Effects:
    touched = arguments.get(name, NONE)
    return WORLD if touched is NONE else touch(arguments.positions[name], touched)


def _declare(
    name: str, rule: Rule, owners: Sequence[type] = BOTH, touches: Touch | None = None, differentiable: bool = True
) -> None:
    """Declare the methods of this name, and with that of `RandomState` the function. The rule takes no `self`."""
    shown = f"random.{name}" if name in TAKEN_NAMES else name
    signature = inspect.signature(rule)
    effects = partial(_touching, *touches) if touches else WORLD
    ops = []

    def bound(self: Value, /, *args: Value, **kwargs: Value) -> Value:
        return rule(*args, **kwargs)

    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    bound.__signature__ = signature.replace(parameters=[receiver, *signature.parameters.values()])  # type: ignore[attr-defined]
    for owner in owners:
        if hasattr(owner, name):
            ops.append(method(owner, name, shown=shown, effects=effects, raises=always)(bound))
    if RandomState in owners and hasattr(np.random, name):
        real = getattr(np.random, name)
        ops.append(function(real, path=f"numpy.random:{name}", name=shown, effects=effects, raises=always)(rule))
    if differentiable:
        without_gradient("a random draw has no gradient; draw from fixed parameters, then shift and scale", ops)
    else:
        without_gradient("it takes no float", ops, constant=True)


def _declares(*names: str, **options: Any) -> Callable[[Rule], Rule]:
    def declare(rule: Rule) -> Rule:
        for name in names:
            _declare(name, rule, **options)
        return rule

    return declare


def _parameter(value: Value) -> Array:
    """NumPy converts a parameter to an array whatever it is, so an unknown one hides only its shape."""
    try:
        return as_array(value)
    except Unknown:
        return Array(None, None, None)


def _draws(dtype: DType, size: Value, parameters: Sequence[Value], single: Value) -> Value:
    """One draw for each element of `size`, or else of the parameters. `single` is a draw that comes alone."""
    shape = broadcast(*[_parameter(parameter).shape for parameter in parameters])
    if size is NONE:
        return single if shape == () else Array(dtype, shape) if shape else join(single, Array(dtype, None))
    wanted = as_shape(size)
    if wanted is None:
        return join(single, Array(dtype, None)) if size is ANY else Array(dtype, None)
    problem = f"parameters of shape {show_shape(shape)} do not broadcast to the size {show_shape(wanted)}"
    if shape is not None and len(shape) > len(wanted):
        raise Fault(ValueError, "broadcast", problem)
    for have, want in zip(reversed(shape or ()), reversed(wanted)):
        if sizes.clash(have, want) and not sizes.may_be(have, 1):
            raise Fault(ValueError, "broadcast", problem, (have, want))
    return Array(dtype, wanted)


@cache
def _private(owner: type) -> Any:
    return RandomState(0) if owner is RandomState else np.random.default_rng(0)


def _check_constants(owner: type, name: str, parameters: dict[str, Value]) -> None:
    """NumPy checks the parameters' ranges even when it is asked for no draws."""
    numbers = {key: v.value for key, v in parameters.items() if isinstance(v, Const) and scalar_kind(v) in (int, float)}
    if numbers and len(numbers) == len(parameters):
        try:
            getattr(_private(owner), name)(**numbers, size=0)
        except (ValueError, OverflowError, TypeError) as error:
            raise Fault(type(error), "value", f"{name} cannot take these parameters: {error}") from None


def _distribution(owner: type, name: str, parameters: str, dtype: np.dtype[Any]) -> None:
    options = GENERATOR_OPTIONS.get(name, "") if owner is Generator else ""
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    words = f"{parameters} size= {options}".split()
    signature = inspect.Signature(
        [inspect.Parameter(word.rstrip("="), kind, default=NONE if "=" in word else required) for word in words]
    )
    single = Scalar(float if dtype.kind == "f" else int)

    def draw(*args: Value, **kwargs: Value) -> Value:
        given = signature.bind(*args, **kwargs).arguments
        size, out = given.pop("size", NONE), given.pop("out", NONE)
        chosen = as_dtype(given.pop("dtype", NONE), dtype)
        given.pop("method", None)
        if chosen is not None and chosen not in (dtype, np.float32):
            raise Fault(TypeError, "type", f"{name} draws float32 or float64, not {chosen}")
        _check_constants(owner, name, given)
        if out is not NONE:
            return stored(Array(None, None if size is NONE else as_shape(size)), out)
        return _draws(chosen, size, list(given.values()), single)

    draw.__signature__ = signature  # type: ignore[attr-defined]
    _declare(name, draw, [owner], FILLS if options else None, differentiable=bool(parameters))


for owner, whole in [(RandomState, LONG), (Generator, I64)]:
    for table, dtype in [(CONTINUOUS, FLOAT64), (DISCRETE, whole)]:
        for parameters, names in table.items():
            for name in names.split():
                _distribution(owner, name, parameters, dtype)
for name in ("ranf", "sample"):
    _distribution(RandomState, name, "", FLOAT64)


@_declares("rand", "randn", owners=[RandomState], differentiable=False)
def _by_sizes(*shape: Value) -> Value:
    wanted = tuple(map(as_size, shape))
    if any(sizes.less(size, 0) for size in wanted):
        raise Fault(ValueError, "shape", f"the shape {show_shape(wanted)} has a negative size")
    return Array(FLOAT64, wanted) if wanted else Scalar(float)


def _whole_numbers(low: Value, high: Value, size: Value, dtype: Value, endpoint: Value) -> Value:
    chosen = as_dtype(dtype, FLOAT64)
    if chosen is not None and chosen.kind not in "biu":
        raise Fault(TypeError, "type", f"integers cannot be drawn as {chosen}")
    bounds = [low] if high is NONE else [low, high]
    wanted = () if size is NONE else as_shape(size)
    least, limit = [0, *map(size_of, bounds)][-2:]
    drawn = wanted is not None and sizes.less(0, sizes.product(wanted))
    if drawn and least is not None and limit is not None and sizes.less(limit - (endpoint is FALSE), least):
        raise Fault(ValueError, "value", f"there is no integer to draw from {least} up to {limit}")
    plain = isinstance(dtype, Const) and (dtype.value is int or dtype.value is bool)
    single = (
        Scalar(dtype.value) if isinstance(dtype, Const) and plain else ANY if chosen is None else result(chosen, ())
    )
    # With a size, bounds that do not fit it are not always refused.
    return _draws(chosen, size, bounds if size is NONE else [], single)


PYTHON_INT, INT64 = Const(int), Const(np.int64)


@_declares("randint", owners=[RandomState], differentiable=False)
def _randint(low: Value, high: Value = NONE, size: Value = NONE, dtype: Value = PYTHON_INT) -> Value:
    return _whole_numbers(low, high, size, dtype, FALSE)


@_declares("integers", owners=[Generator], differentiable=False)
def _integers(
    low: Value, high: Value = NONE, size: Value = NONE, dtype: Value = INT64, endpoint: Value = FALSE
) -> Value:
    return _whole_numbers(low, high, size, dtype, endpoint)


@_declares("random_integers", owners=[RandomState], differentiable=False)
def _random_integers(low: Value, high: Value = NONE, size: Value = NONE) -> Value:
    return _draws(LONG, size, [], result(LONG, ()))


@_declares("bytes", differentiable=False)
def _bytes(length: Value) -> Value:
    return Scalar(bytes)


def _vectors(dtype: DType, size: Value, components: Size, stack: Shape = ()) -> Value:
    shape = stack if size is NONE else as_shape(size)
    return Array(dtype, None if shape is None else (*shape, components))


@_declares("dirichlet")
def _dirichlet(alpha: Value, size: Value = NONE) -> Value:
    return _vectors(FLOAT64, size, length(_parameter(alpha), "alpha"))


@_declares("multinomial", owners=[RandomState])
def _legacy_multinomial(n: Value, pvals: Value, size: Value = NONE) -> Value:
    chances = _parameter(pvals)
    return _vectors(LONG, size, length(chances, "pvals", TypeError if chances.shape == () else ValueError))


@_declares("multinomial", owners=[Generator])
def _multinomial(n: Value, pvals: Value, size: Value = NONE) -> Value:
    shape = _parameter(pvals).shape
    if shape == ():
        raise Fault(ValueError, "shape", "pvals must be a sequence of probabilities")
    return _vectors(I64, size, shape[-1] if shape else UNKNOWN, broadcast(_parameter(n).shape, shape and shape[:-1]))


@_declares("multivariate_hypergeometric", owners=[Generator], differentiable=False)
def _multivariate_hypergeometric(colors: Value, nsample: Value, size: Value = NONE, method: Value = NONE) -> Value:
    return _vectors(I64, size, length(_parameter(colors), "colors"))


@_declares("multivariate_normal")
def _multivariate_normal(
    mean: Value, cov: Value, size: Value = NONE, check_valid: Value = NONE, tol: Value = NONE, *, method: Value = NONE
) -> Value:
    components, spread = length(_parameter(mean), "the mean"), _parameter(cov)
    need_rank(spread, 2, "the covariance", 2)
    for side in spread.shape or ():
        problem = f"a mean of {components} components does not fit a covariance of shape {show_shape(spread.shape)}"
        components = same_size(components, side, problem)
    return _vectors(FLOAT64, size, components)


def _chosen(a: Value, size: Value, replace: Value, p: Value, axis: Value, whole: np.dtype[Any]) -> Value:
    population = as_array(a)
    if population.shape is None or size is ANY:
        raise Unknown("the rank of the choice is not known")
    wanted = () if size is NONE else as_shape(size)
    if population.shape == ():
        if population.dtype is not None and population.dtype.kind in "fc":
            raise Fault(ValueError, "type", f"choice needs an array or an integer, not {describe(a)}")
        available, drawn = as_size(a), INT if size is NONE else Array(whole, wanted)
    else:
        index = as_axis(axis, len(population.shape))
        if index is None or wanted is None:
            return Array(population.dtype, None, None)
        available, shape = population.shape[index], (*population.shape[:index], *wanted, *population.shape[index + 1 :])
        drawn = Array(population.dtype, shape, shape == () and size is NONE)
    taken = UNKNOWN if wanted is None else sizes.product(wanted)
    if sizes.less(available, 1) and sizes.less(0, taken):
        raise Fault(ValueError, "value", "there is nothing to choose from")
    if p is not NONE and p is not ANY and (chances := _parameter(p)).shape != ():
        given = length(chances, "p")
        same_size(given, available, f"p has {given} probabilities for {available} items")
    if replace is FALSE and sizes.less(available, taken) and taken != 0:
        raise Fault(ValueError, "value", f"{taken} items cannot be chosen from {available} without replacement")
    return drawn


@_declares("choice", owners=[RandomState])
def _legacy_choice(a: Value, size: Value = NONE, replace: Value = TRUE, p: Value = NONE) -> Value:
    need_rank(as_array(a), 0, "the array to choose from", 1)
    return _chosen(a, size, replace, p, ZERO, LONG)


@_declares("choice", owners=[Generator])
def _choice(
    a: Value, size: Value = NONE, replace: Value = TRUE, p: Value = NONE, axis: Value = ZERO, shuffle: Value = TRUE
) -> Value:
    return _chosen(a, size, replace, p, axis, I64)


@_declares("permutation", touches=KEEPS_EMPTY)
def _permutation(x: Value, axis: Value = ZERO) -> Value:
    count = size_of(x)
    if count is not None and (not isinstance(x, Array) or x.scalar):
        return Array(np.dtype(int), (sizes.maximum(count, 0),))
    array = _parameter(x)
    if array.shape == ():
        raise Unknown("a permutation of rank 0")
    if array.shape is None:
        if not isinstance(x, Array) or x.scalar is not False:
            raise Unknown("what is permuted is not known")
    else:
        as_axis(axis, len(array.shape))
    return Array(array.dtype, array.shape)


@_declares("permuted", owners=[Generator], touches=FILLS)
def _permuted(x: Value, *, axis: Value = NONE, out: Value = NONE) -> Value:
    array = as_array(x)
    if axis is not NONE and array.shape is not None:
        as_axis(axis, len(array.shape))
    return stored(Array(array.dtype, array.shape), out)


@_declares("shuffle", touches=REORDERS)
def _shuffle(x: Value, axis: Value = ZERO) -> Value:
    if not isinstance(x, Array):
        raise Unknown("shuffle moves the items of a sequence")
    if x.shape == ():
        raise Fault(TypeError, "type", f"{describe(x)} has no items to shuffle")
    if x.shape is not None:
        as_axis(axis, len(x.shape))
    return NONE


@_declares("seed", owners=[RandomState], differentiable=False)
def _seed(seed: Value = NONE) -> Value:
    return NONE


@_declares("set_state", owners=[RandomState], differentiable=False)
def _set_state(state: Value) -> Value:
    return NONE


@_declares("get_state", owners=[RandomState], differentiable=False)
def _get_state(legacy: Value = TRUE) -> Value:
    return ANY


@_declares("spawn", owners=[Generator], differentiable=False)
def _spawn(n_children: Value) -> Value:
    return Many(list, Opaque(Generator), sizes.maximum(as_size(n_children), 0))


def _source(name: str, kind: type) -> None:
    @function(getattr(np.random, name), path=f"numpy.random:{name}", effects=WORLD, raises=always)
    def create(*args: Value, **kwargs: Value) -> Value:
        return Opaque(kind)

    without_gradient("it takes no float", [create], constant=True)


_source("default_rng", Generator)
for name in ("Generator", "RandomState", "SeedSequence", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"):
    _source(name, getattr(np.random, name))
