from types import SimpleNamespace


def main(x):
    s = SimpleNamespace(a=x, k=2)
    s.b = s.a * s.k
    return s.b


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
