def main(a, b, n):
    for _ in range(n):
        a, b = b, a + b
    return a, b


def inputs(rng):
    return [(1, rng.normal(size=2).astype("f4"), n) for n in (0, 1, 2, 7)]


RESULT = "(int|f32[2],f32[2])"
