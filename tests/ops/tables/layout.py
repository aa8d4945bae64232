"""`flat` and `flags`."""

from anfer.ops.numpy.shapes.layout import FLAG_NAMES
from tests.ops.oracle import call


def flat_index(d):
    return d.pick(d.integer(-3, 3), slice(d.integer(0, 2), None, d.pick(1, 2, -1)), d.array((2, 2), int))


CASES = {
    "flatiter.__getitem__": lambda d: call(d.array().flat, flat_index(d)),
    "flatiter.__setitem__": lambda d: call(d.array().flat, flat_index(d), d.operand()),
    "flagsobj.__getitem__": lambda d: call(d.array().flags, d.pick("C", "F_CONTIGUOUS", "WRITEABLE")),
    **dict.fromkeys(["ndarray.flags", "numpy.isfortran"], lambda d: call(d.array())),
    **{f"flagsobj.{name}": lambda d: call(d.array().flags) for name in FLAG_NAMES},
}
LOOSE = {"flatiter.__getitem__", "flatiter.__setitem__"}
