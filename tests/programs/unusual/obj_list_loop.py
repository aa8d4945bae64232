class P:
    def __init__(s, v):
        s.v = v
        s.n = 0


def main(x, n):
    ps = [P(x * i) for i in range(n)]
    for p in ps:
        p.v += 1
        p.n += 1
    return sum((p.v for p in ps), x), sum(p.n for p in ps)


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 3)]
