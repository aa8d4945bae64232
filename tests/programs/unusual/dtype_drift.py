import numpy as np


def main(x, n):
    acc = np.zeros(3, dtype=np.int8)
    for i in range(n):
        acc = acc / 2 if i else acc + x
    return acc


def inputs(rng):
    return [(np.arange(3, dtype="i2"), n) for n in (0, 1, 3)]


RESULT = "i8[3]|i16[3]|f64[3]"
