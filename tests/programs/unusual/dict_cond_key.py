def main(x, k):
    d = {"w": x, "n": 1}
    if k:
        d["extra"] = 2.5
    return d["w"] * 2, d["n"], d.get("extra", 0.5)


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (True, False)]
