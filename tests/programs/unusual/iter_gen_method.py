class R:
    def __init__(s, x):
        s.x = x

    def __iter__(s):
        for r in s.x:
            yield r * 2


def main(x):
    a, b = R(x)
    return a + b, [r for r in R(x)]


def inputs(rng):
    return [(rng.normal(size=(2, 3)),)]
