"""Functions that library code calls keep their signatures, defaults and cells."""
import functools
import itertools

def double(v):
    return v * 2

def apply(v, /, f=double, *more, twice=False, **ignored):
    return f(f(v)) if twice else f(v) + len(more)

TABLE = {"double": double, "bound": functools.partial(apply, twice=True)}

def main(n, key):
    calls = 0
    def add(a, b, scale=n):
        nonlocal calls
        calls += 1
        return a + b * scale
    sums = list(itertools.accumulate(range(4), add))
    mapped = list(itertools.starmap(apply, [(1,), (2, abs, 0, 0)]))
    late = [lambda: i for i in range(n)]
    return sums, calls, mapped, [f() for f in late], TABLE["bound" if n > 2 else key](n)

def inputs(rng):
    return [(2, "double"), (3, "double")]

