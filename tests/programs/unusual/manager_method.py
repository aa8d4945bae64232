from contextlib import contextmanager


class M:
    def __init__(self):
        self.train = True
        self.log = []

    @contextmanager
    def ev(self):
        self.train = False
        print("in")
        yield self
        self.train = True
        self.log.append(1)

    def f(self, x):
        return x * 2 if self.train else x + 1


def main(x):
    m = M()
    a = m.f(x)
    with m.ev() as n:
        b = n.f(x)
    return a, b, m.f(x), len(m.log)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
