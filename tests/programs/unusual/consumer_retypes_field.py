class M:
    def __init__(self, x):
        self.w = x

    def get(self):
        return self.w

    def g(self):
        yield self.get()
        yield self.get()


def main(x):
    m = M(x)
    for v in m.g():
        m.w = 1
    return v


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
