import numpy as np

from anfer.ops.numpy.basic.ufuncs import UFUNCS
from anfer.ops.numpy.common.operands import NUMPY_2_0
from tests.ops.oracle import call


def ufunc_call(ufunc):
    def generate(d):
        shape = d.shape()
        kinds = "biufc" if d.smooth or any(loop[0] == "d" for loop in ufunc.types) else d.pick("biu", "biufc")
        operands = [d.operand(d.partner(shape), kinds=kinds) for _ in range(ufunc.nin)]
        if d.smooth:
            return call(operands[0], d.array(shape, "int32")) if ufunc is np.ldexp else call(*operands)
        if d.chance(0.15):
            operands[-1] = d.pick(-1, 300, 2**40, 2.5, [1, 2], True)
        # With options, NumPy 2.0 can crash on an integer out of range, and casts Python numbers by no rule.
        if NUMPY_2_0 and any(type(operand) in (int, float, complex) for operand in operands):
            return call(*operands)
        if d.chance(0.65):
            return call(*operands)
        outs = [d.array(shape, d.pick("float64", "complex64", None)) for _ in range(ufunc.nout)]
        if d.chance(0.2):
            return call(*operands, *outs)
        options = d.some(out=d.pick(outs[0], tuple(outs)) if ufunc.nout == 1 else tuple(outs))
        if d.chance(0.3):
            options["where"] = d.array(d.partner(shape), bool)
        if d.chance(0.3):
            options["dtype"] = d.dtype()
        if d.chance(0.3):
            options["casting"] = d.pick("unsafe", "safe", "same_kind")
        return call(*operands, **options)

    def marked(d):
        real = generate(d)
        return real.loosely(ufunc is np.power and (bool(real.kwargs) or isinstance(real.args[1], list)))

    return marked


def pair(d):
    shape = d.shape()
    return call(d.operand(shape, float), d.operand(d.partner(shape) if d.smooth else shape[1:], float))


def shares(d):
    shape = d.shape()
    return call(d.array(shape, float), d.operand(shape, float), d.operand(shape[1:], float))


def stretched(d):
    shape = d.shape()
    return shape, tuple(d.pick(1, size) for size in shape[d.integer(0, 2) :])


def narrowing(d):
    wide, narrow = stretched(d)
    return call(d.operand(wide, float), narrow)


def widening(d):
    wide, narrow = stretched(d)
    return call(d.operand(narrow, float), wide)


CASES = {
    **{op.key: ufunc_call(ufunc) for ufunc, op in UFUNCS.items()},
    "anfer.absorbing_multiply": pair,
    "anfer.absorbing_divide": pair,
    "anfer.larger_share": shares,
    "anfer.unbroadcast": narrowing,
    "anfer.spread": widening,
}
