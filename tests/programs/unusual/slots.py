class V:
    __slots__ = ("x",)

    def __init__(s, x):
        s.x = x

    def __mul__(s, k):
        return V(s.x * k)

    __rmul__ = __mul__

    def __iadd__(s, o):
        s.x = s.x + o.x
        return s

    def __neg__(s):
        return V(-s.x)

    def __bool__(s):
        return bool(s.x.any())


def main(x):
    v = 2 * V(x)
    w = v
    v += -V(x) * 3
    return w.x, (1 if v else 0)


def inputs(rng):
    return [(rng.normal(size=2),)]
