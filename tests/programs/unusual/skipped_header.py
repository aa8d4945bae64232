def main(x):
    it = iter([1, x, x * 2])
    h = next(it)
    return h, [v for v in it], next(it, None)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "(int, [f64[3, 4], f64[3, 4]], Any)"
