class M:
    def __init__(self, x):
        self.w = x

    def g(self):
        for i in range(30):
            self.w = self.w + 1
            yield i


def main(x):
    m = M(x)
    t = x
    before = m.w
    for v in m.g():
        t = t + m.w * 2
    return t, m.w, before


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
