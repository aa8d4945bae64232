"""Carried variables that are exchanged, rotated and read after their successor exists."""

def main(a, b, n):
    c = a * b
    for i in range(n):
        a, b, c = b, c, a + i
        old = a
        a = a + 1
        if old > b:
            a, b = b, a
            continue
        c = c + old
    while n > 0:
        n, a, b = n - 1, b, a - b
    return a, b, c, n

def inputs(rng):
    return [(1, 2, n) for n in (0, 1, 7)]
