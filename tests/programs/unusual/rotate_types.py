def main(n):
    a, b, c = 1, 2.0, "s"
    while n > 0:
        a, b, c = b, c, a
        n -= 1
    return a


def inputs(rng):
    return [(n,) for n in range(5)]


RESULT = "int|float|str"
