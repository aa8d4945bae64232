"""Patterns of known and unknown length, in assignments and loop headers."""

def main(x, n):
    first, *middle, last = range(n)
    (a, b), (c,) = x[:2], [n]
    total = 0
    for i, (low, high) in enumerate(zip(x[:n], x[1:])):
        total = total + i * (high - low)
    squares = {k: k * k for k in range(n) if k % 2}
    pairs = [(i, j) for i in range(n) for j in range(i) if i + j > 2]
    return first, middle, last, a + b + c, total, {**squares, 0: 1}, [*pairs, *middle], max(*middle, 0, 1)

def inputs(rng):
    return [(rng.normal(size=6), n) for n in (1, 2, 5)]

RAISES = True
