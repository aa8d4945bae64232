"""Each place is evaluated once, before the value."""
import numpy as np

class Holder:
    def __init__(self):
        self.w, self.items = np.zeros((3, 3)), [1]

def noisy(label, value):
    print(label)
    return value

def main(x, i):
    h, alias = Holder(), x
    noisy("owner", h).w[noisy("row", i), 1:] += noisy("value", x[1:])
    h.w *= 2
    h.items += [i]
    x += x * 2
    y = x
    y -= 1
    x[i:] **= 2
    def scale():
        nonlocal x
        x *= 3
    scale()
    noisy("target", x)[noisy("index", 0)] = noisy("stored", 5.0)
    return h, x, y, alias

def inputs(rng):
    return [(rng.normal(size=3), 1)]
