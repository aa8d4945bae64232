def fact(n, k):
    return k(1) if n == 0 else fact(n - 1, lambda r: k(r * n))


def main(n, x):
    return fact(n, lambda r: x * r)


def inputs(rng):
    return [(n, rng.normal(size=2)) for n in (0, 4)]
