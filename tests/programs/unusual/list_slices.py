def main(x, n):
    a = [x, 1, 2.0]
    b = a[:]
    a[1:] = [None]
    del b[0]
    b *= 2
    c = a + b
    c.reverse()
    e = c.pop(0)
    a.extend(b[:1])
    return a, b, c, e


def inputs(rng):
    return [(rng.normal(size=2), 1)]
