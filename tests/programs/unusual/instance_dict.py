class C:
    def __init__(self, **k):
        self.__dict__.update(k)


def main(x):
    a, b, c, d, e = C(w=1), C(w=1), C(w=1), C(w=1), C(w=1)
    a.__dict__["w"] = x
    b.__dict__.pop("w")
    m = c.__dict__
    m |= {"w": 2.5}
    e.__dict__.update(w="s")
    return (
        a.w,
        hasattr(b, "w"),
        c.w,
        dict(d.__dict__),
        C(**d.__dict__).w,
        isinstance(d.__dict__, dict),
        "w" in d.__dict__,
        len(d.__dict__),
        e.w,
        d.__dict__ == {"w": 1},
        bool(C().__dict__),
    )


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
