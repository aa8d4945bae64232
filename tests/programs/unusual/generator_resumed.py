def g(d):
    yield d["a"]
    yield d["a"]


def main(x):
    d = {"a": x}
    it = g(d)
    for v in it:
        break
    d["a"] = 2
    return next(it)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
