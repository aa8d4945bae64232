class M:
    def __init__(s, w):
        s.w = w
        s.k = 0
        s.last = None

    def __call__(s, x):
        s.k += 1
        s.last = x
        s.w -= 0.1
        return x @ s.w


def main(m, x):
    return m(x) + m(x), m.k


def inputs(rng):
    return [(M(rng.normal(size=(3, 2))), rng.normal(size=3))]
