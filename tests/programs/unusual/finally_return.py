def f(x, k):
    try:
        if k == 0:
            return x[0]
        if k == 1:
            raise KeyError(k)
        x[1] = 5
    except KeyError as e:
        print("caught", e)
        return x[1]
    finally:
        x[0] += 1
    return x[0]


def main(x, k):
    return f(x, k), x


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (0, 1, 2)]
