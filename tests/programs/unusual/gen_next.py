def counter(x):
    k = 0
    while True:
        k += 1
        yield x * k


def main(x, n):
    g = counter(x)
    a = next(g)
    for _ in range(n):
        a = a + next(g)
    return a


def inputs(rng):
    return [(rng.normal(size=3), n) for n in (0, 3)]
