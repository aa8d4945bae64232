class A:
    def __init__(s, x):
        s.x = x


def main(x):
    a = A(x)
    b = A(a)
    b.x.x = x * 2
    return a.x


def inputs(rng):
    return [(rng.normal(size=2),)]
