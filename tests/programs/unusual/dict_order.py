def main(x, k):
    d = {"a": x, "b": 1}
    del d["a"]
    d["a"] = x * 2
    e = d.pop("b")
    d.update(c=k)
    return d, list(d), e


def inputs(rng):
    return [(rng.normal(size=2), 3)]
