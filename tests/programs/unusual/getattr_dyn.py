class C:
    def a(s, x):
        return x[0]

    def b(s, x):
        return x * 2


def main(x):
    c = C()
    setattr(c, "w", x)
    return [getattr(c, n)(c.w) for n in "ab"], hasattr(c, "z"), getattr(c, "z", None)


def inputs(rng):
    return [(rng.normal(size=2),)]
