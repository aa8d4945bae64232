class M:
    def __init__(self, x):
        self.w = x

    def g(self):
        yield 1
        self.w = self.w[0]
        yield 2
        self.w = 3


def main(x):
    m = M(x)
    out = []
    for v in m.g():
        out.append(m.w)
    return out[0], out[1], m.w


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
