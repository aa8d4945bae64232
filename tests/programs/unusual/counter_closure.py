def mk():
    n = 0

    def inc(k=1):
        nonlocal n
        n += k
        return n

    return inc


def main(k):
    a, b = mk(), mk()
    a()
    a(k)
    b(0.5)
    return a(), b()


def inputs(rng):
    return [(2,)]
