import numpy as np


def fft(x):
    n = x.shape[0]
    if n <= 1:
        return x.astype(complex)
    e, o = fft(x[::2]), fft(x[1::2])
    w = np.exp(-2j * np.pi * np.arange(n // 2) / n)
    return np.concatenate([e + w * o, e - w * o])


def main(x):
    return fft(x)


def inputs(rng):
    return [(rng.normal(size=64),)]
