"""NumPy as the judge of our ops.

Each file in `tables/` defines

    CASES = {"numpy.tril": lambda d: call(d.array(rank=2), k=d.integer(-2, 2))}    # primitive key -> generator
    LOOSE = {"numpy.unique"}    # optional: the data decides the type or the errors, so only soundness is held
    SMOOTH = {"numpy.log": ...}    # optional: generators for the gradient test, where those of CASES do not serve

A generator may give calls that NumPy refuses. `call(...).loosely()` marks a single call as loose. For the gradient
test `d.smooth` is set: arrays of no given dtype are then float64, have distinct values, and are not empty.
"""

import copy
import importlib
import warnings
import zlib
from pathlib import Path

import numpy as np
from attrs import Factory, define, evolve

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice import values as v
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.ir.primitive import BY_KEY, ON_DEMAND, Effects
from anfer.ops.numpy.shapes.layout import FLAGS

DTYPES = ("bool", "int8", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64", "complex64")
NUMBERS = (bool, int, float, complex)

for _owner in list(ON_DEMAND):
    ON_DEMAND.pop(_owner)()


@define
class Call:
    args: tuple
    kwargs: dict
    loose: bool = False

    @property
    def operands(self):
        return [*self.args, *self.kwargs.values()]

    def with_operands(self, operands):
        count = len(self.args)
        return evolve(self, args=tuple(operands[:count]), kwargs=dict(zip(self.kwargs, operands[count:])))

    def loosely(self, loose=True):
        return evolve(self, loose=loose)

    def to(self, function, *first):
        return function(*first, *self.args, **self.kwargs)


def call(*args, **kwargs):
    return Call(args, kwargs)


@define
class Draw:
    """A seeded source of operands."""

    rng: np.random.Generator
    smooth: bool = False

    def integer(self, low, high):
        """Both ends included."""
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def pick(self, *choices):
        return choices[self.integer(0, len(choices) - 1)]

    def some(self, **options):
        """About half of these keywords."""
        return {name: value for name, value in options.items() if self.chance()}

    def size(self):
        return self.pick(1, 2, 3, 3, 4) if self.smooth else self.pick(0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5)

    def shape(self, rank=None):
        return tuple(self.size() for _ in range(self.pick(0, 1, 1, 2, 2, 3) if rank is None else rank))

    def dtype(self, kinds="biufc"):
        if self.smooth and "f" in kinds:
            return np.dtype(float)
        return self.pick(*[dtype for dtype in map(np.dtype, DTYPES) if dtype.kind in kinds])

    def array(self, shape=None, dtype=None, rank=None, kinds="biufc"):
        """An ndarray. Integers are from 0 to 3, and floats from -2 to 2."""
        shape = self.shape(rank) if shape is None else shape
        dtype = self.dtype(kinds) if dtype is None else np.dtype(dtype)
        if dtype.kind in "fc":
            return np.array(self.rng.uniform(-2, 2, shape), dtype)
        return np.array(self.rng.integers(0, 2 if dtype.kind == "b" else 4, shape), dtype)

    def operand(self, shape=None, dtype=None, rank=None, kinds="biufc"):
        """Like `array`, but at rank 0 it may be a NumPy scalar or a Python number."""
        array = self.array(shape, dtype, rank, kinds)
        return array if array.ndim else self.pick(array, array[()], array.item())

    def partner(self, shape):
        """A shape that nearly always broadcasts to this one."""
        if not self.smooth and self.chance(0.08):
            return self.shape()
        return tuple(1 if self.chance(0.25) else size for size in shape[self.pick(0, 0, 1, 3) :])

    def axis(self, array):
        """An axis that is now and then out of range."""
        rank = np.ndim(array)
        return self.integer(-rank, rank - 1) if rank and self.chance(0.92) else self.pick(rank, -rank - 1)


def _gather(name):
    tables = sorted(Path(__file__).parent.glob("tables/*.py"))
    return [getattr(importlib.import_module(f"tests.ops.tables.{path.stem}"), name, {}) for path in tables]


def generators(name="CASES"):
    return {key: generator for table in _gather(name) for key, generator in table.items()}


def loose_keys():
    return set().union(*_gather("LOOSE"))


def numpy_ops():
    """The NumPy primitives that a rule types without the engine."""
    modules = {
        key: getattr(getattr(op.abstract_eval, "func", op.abstract_eval), "__module__", "")
        for key, op in BY_KEY.items()
    }
    return {key: BY_KEY[key] for key in sorted(modules) if modules[key].startswith("anfer.ops.numpy")}


def draw_for(key, smooth=False):
    return Draw(np.random.default_rng(zlib.crc32(key.encode())), smooth)


def quietly(function, *args, **kwargs):
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return function(*args, **kwargs)


def run(op, real):
    """The result, or the exception."""
    try:
        return quietly(real.to, op.run)
    except Exception as error:
        return error


def copied(real):
    return real.with_operands([_copied(operand) for operand in real.operands])


def _copied(operand):
    if isinstance(operand, np.flatiter):
        return operand.base.copy().flat
    return operand if isinstance(operand, np.dtype | np.finfo | FLAGS) else copy.deepcopy(operand)


def effects(op, types, keywords):
    return op.effects if isinstance(op.effects, Effects) else op.effects(op.schema.locate(types, tuple(keywords)))


@define
class Abstraction:
    """Turns real operands into abstract ones.

    The modes are "exact", "vague" (it forgets at random), "named" (sizes are names), "identified" (sizes are made of
    identities) and "last" (only the last sizes of an array may be known).
    """

    mode: str
    draw: Draw
    names: dict = Factory(dict)

    def forgets(self, probability):
        return self.mode == "vague" and self.draw.chance(probability)

    def size(self, size):
        if self.mode == "named" and size > 1:
            self.names[f"N{size}"] = size
            return sizes.symbol(f"N{size}")
        if self.mode == "identified" and self.draw.chance(0.7):
            unknown = self.draw.integer(max(size - 2, 0), size)
            identity = sizes.identity(unknown + 100 * self.draw.integer(0, 1))
            self.names[str(identity)] = unknown
            return identity + (size - unknown)
        return UNKNOWN if self.forgets(0.35) else size

    def __call__(self, real):
        kind = type(real)
        if isinstance(real, np.ndarray | np.generic):
            return self.array(real)
        if kind is int and f"N{real}" in self.names and self.draw.chance():
            return v.integer(self.size(real))
        if kind is int and self.mode == "identified" and 0 <= real < 10 and self.draw.chance(0.3):
            return v.integer(self.size(real))
        if kind in (tuple, list):
            return v.Items(kind, tuple(map(self, real)))
        if kind is dict:
            return v.Record(tuple(map(v.abstract, real)), tuple(map(self, real.values())))
        if kind in (slice, range):
            return v.Opaque(kind, tuple(map(self, (real.start, real.stop, real.step))))
        if kind in (np.finfo, np.iinfo):
            return v.Opaque(kind, (v.Const(real.dtype),))
        if kind is np.flatiter:
            return v.Opaque(kind, (self(real.base.ravel()),))
        if kind in (np.random.Generator, np.random.RandomState, FLAGS):
            return v.Opaque(kind)
        return v.Scalar(kind) if kind in NUMBERS and self.forgets(0.3) else v.Const(real)

    def array(self, real):
        if not v.is_numeric(real.dtype):
            return v.ANY
        if isinstance(real, np.generic) and not self.forgets(0.5):
            return v.abstract(real)
        dtype = None if self.forgets(0.08) else real.dtype
        if self.forgets(0.08):
            return v.Array(dtype, None, None)
        if self.mode == "last" and type(real) is np.ndarray and self.draw.chance(0.6):
            return v.Array(dtype, None, False, None, None, real.shape[self.draw.integer(0, real.ndim) :])
        scalar = None if real.ndim == 0 and self.forgets(0.3) else isinstance(real, np.generic)
        return v.Array(dtype, tuple(map(self.size, real.shape)), scalar)

    def describes(self, value, real):
        """Whether `real` is one of the values that `value` stands for."""
        match value:
            case v.Union(members):
                return any(self.describes(member, real) for member in members)
            case v.Array(dtype, shape, scalar, known, _, last):
                return (
                    isinstance(real, np.ndarray | np.generic)
                    and (dtype is None or dtype == real.dtype)
                    and (shape is None or (len(shape) == real.ndim and all(map(self.is_size, shape, real.shape))))
                    and len(last) <= real.ndim
                    and all(map(self.is_size, last[::-1], real.shape[::-1]))
                    and scalar in (None, isinstance(real, np.generic))
                    and (known is None or self.describes(known, real.item()))
                )
            case v.Const(constant):
                return type(constant) is type(real) and (constant is real or repr(constant) == repr(real))
            case v.Scalar(kind):
                return type(real) is kind
            case v.Symbolic(size):
                return type(real) is int and self.is_size(size, real)
            case v.Items(kind, items):
                return isinstance(real, kind) and len(real) == len(items) and all(map(self.describes, items, real))
            case v.Many(kind, item, length):
                fits = isinstance(real, kind) and self.is_size(length, len(real))
                return fits and all(self.describes(item, each) for each in real)
            case v.Opaque(kind):
                return not isinstance(kind, type) or isinstance(real, kind)
        return value is v.ANY

    def is_size(self, size, real):
        return sizes.substitute(size, self.names) in (UNKNOWN, real)


def is_exact(value):
    """Whether the value leaves no dtype, size or class open."""
    if isinstance(value, v.Array):
        return value.dtype is not None and value.shape is not None and UNKNOWN not in value.shape
    return value is not v.ANY and all(map(is_exact, value.parts))


def arrays_in(real):
    if isinstance(real, tuple | list):
        return [array for item in real for array in arrays_in(item)]
    return [real] if isinstance(real, np.ndarray) else [real.base] if isinstance(real, np.flatiter) else []
