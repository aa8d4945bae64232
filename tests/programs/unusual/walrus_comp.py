def main(x):
    ys = [y for v in (x, x * 2) if (y := v + 1) is not None]
    return ys, y, {k: v for k, v in zip("ab", ys)}, [(i, j) for i in range(3) for j in range(i)]


def inputs(rng):
    return [(rng.normal(size=2),)]
