def go(s, n):
    if n == 0:
        return s
    a, b = s
    return go((b, a + b), n - 1)


def main(x, n):
    return go((x, x), n)[0]


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (5, 0)]


AT_MOST = {"tuple_getitem": 0, "make_tuple": 0}
