import functools


def main(x, n):
    @functools.lru_cache(maxsize=None)
    def p(k):
        print(k)
        return x if k == 0 else p(k - 1) * 0.5

    a = p(n)
    a += 1
    return p(n), callable(p)


def inputs(rng):
    return [(rng.normal(size=(3, 4)), 9), (rng.normal(size=(3, 4)), 30)]
