def main(a, b):
    return (a * a + b * b) ** 0.5, (a**2 + b**2) ** 0.5


def inputs(rng):
    return [(3.0, 4.0), (-1.0, 2.0)]
