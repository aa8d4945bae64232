import math


def main(n, k, f):
    return (
        n**2,
        2**-1,
        n**-1,
        f**2,
        abs(f) ** 0.5,
        (-8) ** 2,
        divmod(n, k),
        round(f),
        round(f, 1),
        n / k,
        -n % k,
        n >> 1,
        True + True,
        math.floor(f),
    )


def inputs(rng):
    return [(3, 2, -2.5), (-4, 3, 0.5)]
