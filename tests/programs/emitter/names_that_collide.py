"""The user's names are those of builtins, of the modules that we import, and of our own temporaries."""
import numpy
import math as m

t = numpy.arange(3.0)
UNBOUND = 5

def slice(range, t1):
    np = range[1:t1]
    return np, numpy.s_[0]

def main(np, math, len, float=2):
    captured, größe = numpy.tanh(np) + t, m.inf
    types = [each for each in slice(captured, len)[0]]
    def bump():
        nonlocal größe
        größe = -größe
    bump()
    return types, größe, m.sqrt(math), np.shape[0] + UNBOUND, float

def inputs(rng):
    return [(rng.normal(size=3), 2.0, 3)]
