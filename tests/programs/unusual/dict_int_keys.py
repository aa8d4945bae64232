def main(n):
    d = {}
    for i in range(n):
        d[i % 2] = d.get(i % 2, 0) + 1
    return len(d), d.get(0, 0)


def inputs(rng):
    return [(0,), (5,)]
