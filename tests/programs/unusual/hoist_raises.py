def main(x, n, d):
    t = 0
    for i in range(n):
        print(i)
        t += 10 // d
    return t


def inputs(rng):
    return [(rng.normal(size=3), n, d) for n, d in ((2, 1), (0, 0), (2, 0))]


RAISES = True
