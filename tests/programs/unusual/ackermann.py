def ack(m, n):
    if m == 0:
        return n + 1
    if n == 0:
        return ack(m - 1, 1)
    return ack(m - 1, ack(m, n - 1))


def main(m, n):
    return ack(m, n), ack(2, 2)


def inputs(rng):
    return [(1, 2), (2, 3)]
