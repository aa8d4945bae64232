def main(x):
    r = [(v, i) for i, v in enumerate(x)]
    r.sort(key=lambda t: -t[0])
    return r[0][1], sorted(range(3), key=lambda i: x[i])


def inputs(rng):
    return [(rng.normal(size=3),)]
