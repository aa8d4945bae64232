def gen(x):
    print("start")
    try:
        yield x
        x += 1
        yield x.copy()
    finally:
        print("end")


def main(x):
    g = gen(x)
    print("made")
    a = next(g).copy()
    x *= 2
    b = next(g)
    rest = list(g)
    return a, b


def inputs(rng):
    return [(rng.normal(size=2),)]
