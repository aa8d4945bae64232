def fill(out, n):
    for i in range(n):
        out.append(i)
        yield i * 2


def main(n):
    out = []
    t = 0
    for v in fill(out, n):
        t += v + len(out)
    return t


def inputs(rng):
    return [(3,), (0,)]
