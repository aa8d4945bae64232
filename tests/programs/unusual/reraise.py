def main(x, i):
    try:
        try:
            y = x[i]
        except IndexError:
            x[0] = 7
            raise
        else:
            x[1] = y
    except LookupError as e:
        print(type(e).__name__)
        return x * 0
    return x


def inputs(rng):
    return [(rng.normal(size=2), i) for i in (0, 5)]
