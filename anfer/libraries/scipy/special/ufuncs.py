"""The ufuncs of scipy.special, by their numbers of operands and results."""

import functools
from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import Any

from anfer import kit
from anfer.kit import NONE, Array, Value
from anfer.libraries.scipy.arguments import C128, F64, DType, complex_like

special = kit.Library("scipy.special")

_NAMES = {
    (1, 1): """expit log_expit logit erf erfc erfcx erfi erfinv erfcinv dawsn wofz ndtr ndtri log_ndtr ndtri_exp entr
        gamma gammaln gammasgn loggamma rgamma psi digamma zetac spence wrightomega exp1 expi exprel
        i0 i0e i1 i1e j0 j1 k0 k0e k1 k1e y0 y1 bei beip ber berp kei keip ker kerp ellipe ellipk ellipkm1
        cbrt exp2 exp10 expm1 log1p cosm1 sindg cosdg tandg cotdg kolmogorov kolmogi""",
    (2, 1): """xlogy xlog1py rel_entr kl_div huber pseudo_huber boxcox boxcox1p inv_boxcox inv_boxcox1p powm1 agm
        beta betaln binom poch gammainc gammaincc gammaincinv gammainccinv owens_t ellipeinc ellipkinc hyp0f1
        jn jv jve iv ive kn kv kve yn yv yve expn hankel1 hankel1e hankel2 hankel2e struve modstruve
        chdtr chdtrc chdtri pdtr pdtrc stdtr stdtrit
        eval_chebyt eval_chebyu eval_hermite eval_hermitenorm eval_laguerre eval_legendre eval_sh_legendre""",
    (3, 1): """betainc betaincc betaincinv bdtr bdtrc fdtr fdtrc fdtri gdtr gdtrc nbdtr nbdtrc hyp1f1 hyperu lpmv
        voigt_profile eval_gegenbauer eval_genlaguerre""",
    (4, 1): "hyp2f1 eval_jacobi",
    (1, 2): "fresnel sici shichi",
    (1, 4): "airy airye",
    (2, 4): "ellipj",
}
_ALWAYS_COMPLEX = ("wofz", "hankel")
_MAY_WIDEN = ("eval_", "bdtr", "nbdtr", "expn", "kn", "yn", "wofz")  # their first loop that fits may be a double one


def precision(operands: Sequence[Value]) -> DType:
    """The dtype of the loop that NumPy picks. Short of double precision only an exact match is certain."""
    arrays = [kit.as_array(operand) for operand in operands]
    widest = kit.promoted(*arrays)
    strong = [array.dtype for array, operand in zip(arrays, operands) if not kit.scalar_kind(operand)]
    if widest is None or widest.char in "gG":
        return None
    if not strong or any(dtype is not None and dtype.char in "dDilqILQ" for dtype in strong):
        return C128 if widest.kind == "c" else F64
    return widest if widest.char in "fF" and all(array.dtype is widest for array in arrays) else None


def elementwise(dtype: DType, *operands: Value) -> Array:
    return kit.array(dtype, kit.broadcast(*[kit.as_array(operand).shape for operand in operands]))


def _result(name: str, operands: Sequence[Value]) -> Array:
    dtype = precision(operands)
    if name.startswith(_MAY_WIDEN) and dtype is not None and dtype.char in "fF":
        dtype = None
    return elementwise(complex_like(dtype) if name.startswith(_ALWAYS_COMPLEX) else dtype, *operands)


def _declare(name: str, inputs: int, outputs: int) -> None:
    parameters = [Parameter(f"x{at}", Parameter.POSITIONAL_ONLY) for at in range(inputs)]
    real = Signature(parameters + [Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=NONE)] * (outputs == 1))

    def infer(*args: Value, **named: Value) -> Value:
        out = real.bind(*args, **named).arguments.get("out", NONE)
        result = _result(name, args[:inputs])
        if out is NONE:
            return result if outputs == 1 else kit.tuple_of(*[result] * outputs)
        if not isinstance(out, Array) or out.scalar is not False:
            raise kit.Unknown(f"the output is {kit.describe(out)}")
        kit.check_fits(result.shape, out.shape)
        return Array(out.dtype, out.shape)

    infer.__signature__ = real  # type: ignore[attr-defined]
    special.rule(name, effects=functools.partial(_effects, inputs), traits={kit.Trait.ELEMENTWISE})(infer)


def _effects(inputs: int, arguments: Any) -> kit.Effects:
    written = tuple(at for at, value in enumerate(arguments.values) if at >= inputs and value is not NONE)
    return kit.Effects(writes=written, aliases=written)


for _counts, _names in _NAMES.items():
    for _name in _names.split():
        _declare(_name, *_counts)
