"""The functions of scipy.special that are not ufuncs."""

import math

import numpy as np

from anfer import kit
from anfer.kit import FALSE, NONE, Array, Value
from anfer.libraries.scipy.arguments import C128, F64, ZERO, count, floating, is_filled, is_set, real, refuse_if, vector
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.special.ufuncs import elementwise, precision, special


@rule(special, "a | axis b keepdims return_sign", fresh=True)
def logsumexp(
    a: Value, axis: Value = NONE, b: Value = NONE, keepdims: Value = FALSE, return_sign: Value = FALSE
) -> Value:
    operands = [a] if b is NONE else [a, b]
    shape = kit.broadcast(*[kit.any_array(operand).shape for operand in operands])
    strong = [kit.any_array(operand) for operand in operands if kit.scalar_kind(operand) not in (int, float)]
    dtype = floating(*strong) if strong else F64
    total = kit.as_array(kit.numpy_type(np.sum, Array(F64, (1,) if shape == () else shape), axis, keepdims=keepdims))
    result = kit.array(dtype, total.shape)
    return (
        kit.tuple_of(kit.array(dtype if real(dtype) is dtype else None, total.shape), result)
        if is_set(return_sign)
        else result
    )


@rule(special, "x | axis", "softmax log_softmax", fresh=True)
def _normalized(x: Value, axis: Value = NONE) -> Value:
    array = kit.any_array(x)
    kit.numpy_type(np.max, Array(F64, array.shape), axis)
    return kit.array(floating(array), array.shape)


@rule(special, "x", fresh=True, converts=False)
def softplus(x: Value) -> Value:
    return kit.numpy_type(np.logaddexp, ZERO, x)


special.rule("sinc", effects=kit.Effects())(lambda x: kit.numpy_type(np.sinc, x))


def _in_doubles(*operands: Value) -> Array:
    """The result of a function that may or may not keep single precision."""
    dtype = precision(operands)
    return elementwise(dtype if dtype is not None and dtype.char in "dD" else None, *operands)


@rule(special, "n x", fresh=True)
def polygamma(n: Value, x: Value) -> Value:
    result = _in_doubles(n, x)
    return Array(result.dtype, result.shape)  # not a scalar, even of rank 0


@rule(special, "x | q", converts=False)
def zeta(x: Value, q: Value = NONE) -> Value:
    return _in_doubles(x) if q is NONE else _in_doubles(x, q)


@rule(special, "n z | derivative", "spherical_jn spherical_yn spherical_in spherical_kn")
def _spherical(n: Value, z: Value) -> Value:
    shape = elementwise(None, n, z).shape
    return Array(F64 if precision([z]) is F64 else None, shape, False if shape else None)


@rule(special, "v z | n", "jvp yvp ivp kvp", converts=False)
def _derivative(v: Value, z: Value) -> Value:
    return _in_doubles(v, z)


@rule(special, "z | k tol", converts=False)
def lambertw(z: Value, k: Value = ZERO, tol: Value = ZERO) -> Value:
    return elementwise(None if _in_doubles(z).dtype is None else C128, z, k, tol)


def _counting(name: str, operands: list[Value], exact: Value) -> Value:
    if not is_set(exact):
        return _in_doubles(*operands)
    if not all(kit.scalar_kind(operand) is int for operand in operands):
        raise kit.Unknown("exact counts of arrays may be objects")
    known = [size for size in map(kit.size_of, operands) if isinstance(size, int) and 0 <= size <= 20]  # 20! fits int64
    return kit.Const(getattr(math, name)(*known)) if len(known) == len(operands) else kit.INT


@rule(special, "n | exact")
def factorial(n: Value, exact: Value = FALSE) -> Value:
    result, shape = _counting("factorial", [n], exact), kit.as_array(n).shape
    if not isinstance(result, Array):
        return result
    return Array(F64 if is_filled(result) else None, shape, True if kit.scalar_kind(n) else False if shape else None)


@rule(special, "N k * exact repetition")
def comb(N: Value, k: Value, exact: Value = FALSE, repetition: Value = FALSE) -> Value:
    result = _counting("comb", [N, k], exact)
    return kit.INT if isinstance(result, kit.Const) and repetition is not FALSE else result


@rule(special, "N k | exact")
def perm(N: Value, k: Value, exact: Value = FALSE) -> Value:
    return _counting("perm", [N, k], exact)


@rule(special, "n nt", "jn_zeros jnp_zeros yn_zeros ynp_zeros")
def _zeros(nt: Value) -> Value:
    return vector(count(nt))


def _quadrature(n: Value, mu: Value = FALSE) -> Value:
    if is_set(mu):
        raise kit.Unknown("the class of the sum of the weights varies")
    refuse_if(kit.less(count(n), 1), "n must be a positive integer", code="value")
    return kit.tuple_of(vector(count(n)), vector(count(n)))


_PLAIN = ("legendre", "sh_legendre", "chebyt", "chebyu", "laguerre", "hermite", "hermitenorm")
rule(special, "n | mu", " ".join(f"roots_{name}" for name in _PLAIN) + " p_roots h_roots")(_quadrature)
rule(special, "n alpha | mu", "roots_genlaguerre roots_gegenbauer")(_quadrature)
rule(special, "n alpha beta | mu", "roots_jacobi")(_quadrature)
