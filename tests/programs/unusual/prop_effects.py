class C:
    def __init__(s, x):
        s._x = x
        s.r = 0

    @property
    def x(s):
        s.r += 1
        return s._x

    @x.setter
    def x(s, v):
        print("set")
        s._x = v * 2


def main(x):
    c = C(x)
    c.x
    c.x += 1
    c.x = c.x
    return c._x, c.r


def inputs(rng):
    return [(rng.normal(size=3),)]
