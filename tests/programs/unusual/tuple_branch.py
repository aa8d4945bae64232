def main(x, k):
    t = (x, (x * 2, k)) if k > 0 else (x + 1, (x, 0))
    return t[0] + t[1][0] * t[1][1]


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (1, 0)]


AT_MOST = {"tuple_getitem": 0, "make_tuple": 0}
