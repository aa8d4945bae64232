from collections import namedtuple

S = namedtuple("S", "p v")


def main(x, n):
    s = S(x, 0.0 * x)
    for _ in range(n):
        s = s._replace(p=s.p + s.v, v=s.v - s.p)
    p, v = s
    return s, p is s[0]


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 2)]
