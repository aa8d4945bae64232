from anfer.ops import tuple_setitem


def main(x):
    return tuple_setitem((x, x), 2, x)


def inputs(rng):
    return [(rng.normal(size=2),)]
