def main(x, n):
    fs = [lambda v, i=i: v * i for i in range(3)]
    gs = [lambda v: v * i for i in range(3)]
    return [f(x) for f in fs], [g(x) for g in gs], fs[n](x)


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (0, 2, -1)]
