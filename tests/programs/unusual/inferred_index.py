def main(x, y):
    t = (x, y, x + y)
    k = x.ndim - len(t) + 1
    return t[k] * t[len(t) - 1]


def inputs(rng):
    return [(rng.normal(size=2), rng.normal(size=2))]


AT_MOST = {"tuple_getitem": 0, "make_tuple": 0}
