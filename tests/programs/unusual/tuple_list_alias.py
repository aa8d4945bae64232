def main(x):
    r = [[0] * 2] * 2
    r[0][0] = x
    t = ([],)
    t[0].append(1)
    return r, t


def inputs(rng):
    return [(rng.normal(size=2),)]
