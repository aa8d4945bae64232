def main(xs, d):
    xs.append(xs[0] * 2)
    d["n"] += 1
    d["new"] = xs
    return len(xs)


def inputs(rng):
    return [([rng.normal(size=2)], {"n": 1})]
