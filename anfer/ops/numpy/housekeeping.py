"""NumPy's settings, text and memory queries. They are declared so that a call does not count as unknown code."""

from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice.values import ANY, BOOL, INT, NONE, STR, Const, Opaque, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import WORLD, Effects, Primitive, always
from anfer.ir.traits import Trait
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.common.operands import check_not_foreign
from anfer.ops.numpy.traps import HARMLESS_MODES
from anfer.ops.originals import np

CALLBACKS = frozenset({"formatter", "override_repr", "call"})
_OVERRIDABLE = type(np.concatenate)  # the class of the functions that consult `__array_function__`
# What shares memory must stay as it is, so to the optimizer the question counts as a write.
OBSERVES_MEMORY = Effects(writes=(0, 1), world=True)


def giving(answer: Value, real: Any, path: str, effects: Effects = WORLD) -> Primitive:
    """Declare a function whose result has one type whatever its operands."""

    @function(real, path=path, effects=effects, raises=always)
    def call(*args: Value, **kwargs: Value) -> Value:
        if any(kwargs.get(name, NONE) is not NONE for name in CALLBACKS):
            raise Unknown("NumPy is given a function to call later")
        if isinstance(real, _OVERRIDABLE):
            check_not_foreign(*args, *kwargs.values())
        return answer

    without_gradient("its result is not a float", [call], constant=True)
    return call


for _answer, _names in [
    (NONE, "set_printoptions"),
    (Opaque(type(np.printoptions())), "printoptions"),
    (ANY, "get_printoptions geterr"),
    (INT, "getbufsize setbufsize"),
    (STR, "array2string array_repr array_str base_repr binary_repr format_float_positional format_float_scientific"),
]:
    for _name in _names.split():
        giving(_answer, getattr(np, _name), f"numpy:{_name}")


def _sets_traps(modes: ArgumentTypes) -> bool:
    return not all(mode is NONE or (type(mode) is Const and mode.value in HARMLESS_MODES) for mode in modes.values)


giving(ANY, np.seterr, "numpy:seterr").sets_traps = _sets_traps
giving(Opaque(np.errstate), np.errstate, "numpy:errstate").sets_traps = _sets_traps
for _name in ("shares_memory", "may_share_memory"):
    giving(BOOL, getattr(np, _name), f"numpy:{_name}", OBSERVES_MEMORY).traits |= {Trait.TESTS_SHARING}
