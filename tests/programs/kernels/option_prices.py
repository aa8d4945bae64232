"""One long elementwise formula on large arrays, with logarithms and exponentials."""

import numpy as np


def bell(x):
    return 0.5 * (1 + np.tanh(0.79788 * x * (1 + 0.044715 * x * x)))


def main(price, strike, years, rate, swing):
    width = swing * np.sqrt(years)
    upper = (np.log(price / strike) + (rate + swing**2 / 2) * years) / width
    owed = strike * np.exp(-rate * years)
    call = price * bell(upper) - owed * bell(upper - width)
    return call, np.maximum(call - price + owed, 0)


def inputs(rng):
    return *rng.uniform(10, 50, (2, 600)), rng.uniform(0.2, 2, 600), 0.03, 0.25
