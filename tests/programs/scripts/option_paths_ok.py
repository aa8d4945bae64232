import math

import numpy as np


def simulate(spot, rate, vol, years, steps, paths, seed=0):
    rng = np.random.default_rng(seed)
    dt = years / steps
    shocks = rng.standard_normal((paths, steps))
    growth = np.cumsum((rate - vol**2 / 2) * dt + vol * math.sqrt(dt) * shocks, axis=1)
    return spot * np.exp(np.hstack([np.zeros((paths, 1)), growth]))


prices = simulate(100.0, 0.02, 0.25, 1.0, 52, 500)
times = np.linspace(0, 1, 53)
discounted = prices * np.exp(-0.02 * times)
payoff = np.maximum(prices.mean(axis=1) - 100, 0)
print("asian call %.3f, drift %.3f" % (payoff.mean(), discounted[:, -1].mean()))
