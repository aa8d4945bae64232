"""Holding a rule against the real function, on arguments of many shapes and dtypes, known fully and in part."""

import copy
import random
import warnings

import numpy as np

import anfer
from anfer import kit
from anfer.analysis import rules
from anfer.analysis.lattice.order import includes

DTYPES = "ddddddfffDDFllihB?e"
RANKS = {"A": (0, 1, 1, 2, 2, 3), "V": (1, 1, 1, 1, 1, 1, 0, 2), "M": (2, 2, 2, 2, 2, 2, 1, 3)}
RANKS |= {"B": RANKS["A"], "C": RANKS["A"], "W": RANKS["V"], "N": RANKS["M"]}


class Names(dict):
    """Draws each variable of a call when it is first read."""

    def __init__(self, rng):
        super().__init__(np=np, one=lambda *options: rng.choice(options), call=lambda *args, **named: (args, named))
        self.rng = rng

    def __missing__(self, name):
        rng = self.rng
        if name in RANKS:
            value = self.array([rng.choice((0, 1, 2, 2, 3, 3, 3, 3, 4)) for _ in range(rng.choice(RANKS[name]))])
        elif name == "S":
            size = rng.choice((0, 1, 2, 3, 3, 3))
            value = ((np.eye(size) * 4 + 1) * np.ones(rng.choice([(1, 1)] * 5 + [(2, 1, 1)]))).astype(
                rng.choice(DTYPES)
            )
        elif name == "L":
            value = self.array(rng.choice([(40,), (41,), (28,), (27,), (12,), (40, 1), (2, 40), (40, 3)]))
        elif name in ("K", "J", "X", "T", "U"):
            value = rng.choice((0, 1, 2, 3, 4, 5) if name in "KJ" else (0, -1, 1, 2) if name == "X" else (True, False))
        else:
            raise KeyError(name)
        self[name] = value
        return value

    def array(self, shape):
        numbers = np.random.default_rng(self.rng.randrange(1000)).uniform(1, 4, shape)
        return numbers.astype(self.rng.choice(DTYPES))


def blurred(value, rng):
    """A type that says less."""
    if isinstance(value, kit.Array) and value.shape:
        sizes = tuple(rng.choice((size, kit.UNKNOWN)) for size in value.shape)
        options = [kit.Array(None, value.shape), kit.Array(value.dtype, sizes), kit.Array(value.dtype, None), kit.ANY]
        return rng.choice([value, *options])
    kinds = {int: kit.INT, float: kit.FLOAT, bool: kit.BOOL, str: kit.STR}
    return rng.choice([value, value, kinds.get(kit.scalar_kind(value), value), kit.ANY])


def arrays_in(value):
    if isinstance(value, tuple | list):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def holds(inferred, real):
    """Like `includes`, where an unknown dtype stands for any."""
    if isinstance(inferred, kit.Array) and isinstance(real, kit.Array) and inferred.dtype is None:
        return includes(inferred, kit.Array(None, real.shape, real.scalar))
    if isinstance(inferred, kit.Items) and isinstance(real, kit.Items):
        is_alike = inferred.kind is real.kind and len(inferred.items) == len(real.items)
        return is_alike and all(map(holds, inferred.items, real.items))
    options = kit.members(inferred)
    return any(holds(option, real) for option in options) if len(options) > 1 else includes(inferred, real)


def judge(op, function, arguments, seed):
    """Gives whether the call succeeded and the rule knew its type."""
    rng = random.Random(seed)
    args, named = eval(f"call({arguments})", {}, Names(rng))
    values = [*args, *named.values()]
    types, before = list(map(anfer.const, values)), copy.deepcopy(values)
    try:
        with warnings.catch_warnings(action="ignore"):
            result, error = function(*args, **named), None
    except Exception as raised:
        result, error = None, raised
    is_known = False
    for given in (types, [blurred(each, rng) for each in types], [blurred(each, rng) for each in types]):
        shown = f"{op.name}({arguments}) with {types}" + f", seen as {given}" * (given is not types)
        try:
            inferred, _ = rules.infer(op, given, tuple(named))
        except kit.Unknown:
            continue
        except kit.Fault as fault:
            assert error is not None, f"{shown}: {fault.message}, but it gives {anfer.const(result)}"
            # An odd operand may be a second fault, which SciPy meets first.
            is_odd = given is not types or any(x.dtype != float or x.size < 2 for x in arrays_in(values))
            is_odd |= type(function) is np.ufunc
            assert is_odd or isinstance(error, fault.exception), f"{shown}: {fault.exception} for {error!r}"
            continue
        if error is None:
            assert holds(inferred, anfer.const(result)), f"{shown}: {inferred!r} for {anfer.const(result)}"
            is_known = True
    if is_known:
        effects = op.effects(op.schema.locate(types, tuple(named))) if callable(op.effects) else op.effects
        written, aliased = (
            {id(x) for at in places for x in arrays_in(values[at])} for places in (effects.writes, effects.aliases)
        )
        for at, value in enumerate(values):
            for array, old in zip(arrays_in(value), arrays_in(before[at])):
                assert id(array) in written or np.array_equal(array, old), f"{shown} writes"
                shares = any(np.shares_memory(array, part) for part in arrays_in(result))
                assert id(array) in aliased or not shares, f"{shown} aliases"
    return is_known
