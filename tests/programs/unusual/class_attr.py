class A:
    n = 0

    def __init__(s):
        A.n += 1
        s.i = A.n


class B(A):
    def __add__(s, o):
        return s.i + o.i

    def __len__(s):
        return 3

    def __getitem__(s, k):
        return k * 2.0


def main():
    A.n = 0
    a, b = B(), B()
    return a + b, len(a), b[2], isinstance(a, A), A.n


def inputs(rng):
    return [()]
