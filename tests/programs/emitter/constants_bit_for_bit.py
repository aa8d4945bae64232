"""Globals of every kind are held by value."""
import collections
import enum
import fractions
import struct
import numpy as np

class Mode(enum.Enum):
    FAST = 1

Pair = collections.namedtuple("Pair", "left right")

class Box:
    def __init__(self, item):
        self.item = item

NUMBERS = (-0.0, float("nan"), -float("inf"), 1e-320, -2j, complex(-0.0, 0.0), 7**5000, np.float16(0.1), np.int8(-3))
ODD_NAN = struct.unpack(">d", bytes.fromhex("fff8000000000123"))[0]
SCALARS = [np.float32("nan"), np.complex64(1 - 2j), np.bool_(True), np.uint64(2**64 - 1), np.longlong(4)]
GRID = np.random.default_rng(3).normal(size=(9, 11)).astype(np.float32)
VIEWS = {"t": GRID.T, "steps": GRID[::-2, 1::3], "wide": np.broadcast_to(GRID[0], (2, 11)), "same": GRID}
LAYOUTS = [np.asfortranarray(GRID), np.ones((2, 3, 4)).transpose(1, 0, 2) + 1, np.empty((0, 3)), np.array(1.5)]
OTHERS = (np.array(["a", "bc"]), np.dtype(">i2"), range(1, 9, 2), slice(None, 3), b"\x00'", ..., frozenset("ab"))
OBJECTS = (Mode.FAST.name, Pair(1, GRID), Box([1, {2}]), fractions.Fraction(1, 3), collections.deque([1], 4))
DRAWS = np.random.default_rng(5)

def main(i):
    strides = [(each.strides, each.flags.writeable) for each in (*VIEWS.values(), *LAYOUTS[:2])]
    big = NUMBERS[6] % 1000
    return DRAWS.normal(size=2), NUMBERS[:6], big, NUMBERS[7:], struct.pack("d", ODD_NAN), SCALARS, VIEWS, LAYOUTS, strides, OTHERS, OBJECTS

def inputs(rng):
    return [(0,)]

