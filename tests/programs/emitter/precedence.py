"""Parentheses that matter."""

def main(a, b, c):
    powers = (-a) ** 2, -(a**2), (a**b) ** 2, a ** (b**2), 2**-a, (-2) ** b
    sums = a - (b - c), a - b - c, a * (b + c), a // (b * c), a % b * c, -(a + b), ~(a | b) & c, (a << b) + c
    tests = (a < b) == (b < c), a < b < c, not (a and b), (not a) == b, (a or b) and c, a or b and c, (a if b else c) + 1
    return powers, sums, tests, (1).bit_length(), (-a).bit_length(), (a, b)[c > 2], [(a,), ()], (a if a > b else b if b > c else c)

def inputs(rng):
    return [(1, 2, 3), (3, 1, 2), (2, 3, 1)]
