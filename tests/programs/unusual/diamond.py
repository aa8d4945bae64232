class A:
    def f(s, x):
        return x + 1


class B(A):
    def f(s, x):
        return super().f(x)[None]


class C(A):
    def f(s, x):
        return super().f(x).astype("f4")


class D(B, C):
    @staticmethod
    def g(x):
        return -x

    def f(s, x):
        return s.g(super().f(x))


def main(x):
    return D().f(x), B().f(x)


def inputs(rng):
    return [(rng.normal(size=3),)]
