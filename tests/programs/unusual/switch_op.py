import numpy as np
from anfer.ops import switch, partial, make_tuple, tuple_getitem


def main(x, k):
    f = switch(k > 0, partial(np.add, x), lambda v: v * 2)
    return tuple_getitem(make_tuple(f(x), 1), 0)


def expected(x, k):
    return x + x


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (1, 0)]


AT_MOST = {"tuple_getitem": 0, "make_tuple": 0}
