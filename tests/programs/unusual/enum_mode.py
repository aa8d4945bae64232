import enum


class M(enum.Enum):
    A = 1
    B = 2


def f(x, m):
    if m is M.A:
        return x.sum()
    elif m == M.B:
        return x * m.value


def main(x):
    return f(x, M.A), f(x, M.B), M.B.name


def inputs(rng):
    return [(rng.normal(size=2),)]
