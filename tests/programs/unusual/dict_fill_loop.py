def main(p, n):
    m = {}
    for t in range(n):
        for k in p:
            m[k] = m.get(k, 0) * 0.9 + p[k]
            p[k] = p[k] - m[k]
    return p


def inputs(rng):
    return [({"w": rng.normal(size=(2, 3)), "b": rng.normal(size=3)}, n) for n in (0, 3)]
