"""A pair that a recursion returns becomes two results."""


def fibonacci(x, n):
    if n == 0:
        return x, x + 1
    if n % 5 == 0:
        return fibonacci(x * 2, n - 1)
    a, b = fibonacci(x, n - 1)
    return b, a + b


def main(x, n):
    pair = fibonacci(x, n)
    return pair[0] / pair[-1]


def inputs(rng):
    return [(rng.normal(size=3), n) for n in (0, 1, 7)]


AT_MOST = {"make_tuple": 0, "tuple_getitem": 0}
