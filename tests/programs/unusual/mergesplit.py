def red(x):
    if len(x) == 1:
        return x[0]
    h = len(x) // 2
    return red(x[:h]) + red(x[h:])


def main(x):
    return red(x)


def inputs(rng):
    return [(rng.normal(size=(37, 2)),)]


SYMBOLIC = ("f64[N,2]",), "f64[2]"
