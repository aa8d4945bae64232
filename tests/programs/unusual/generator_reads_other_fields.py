class M:
    def __init__(self, x):
        self.ws = [x, x * 2]
        self.n = 0

    def params(self):
        for w in self.ws:
            yield w


def main(x):
    m = M(x)
    for w in m.params():
        w -= 1
        m.n += 1
    return m.ws[0], m.n


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
