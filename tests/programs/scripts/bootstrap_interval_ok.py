import numpy as np


def bootstrap(sample, statistic, rounds=300, *, seed=0):
    rng = np.random.default_rng(seed)
    draws = rng.choice(sample, size=(rounds, len(sample)))
    return statistic(draws, axis=1)


def interval(values, level=95):
    tail = (100 - level) / 2
    low, high = np.percentile(values, [tail, 100 - tail])
    return low, high


heights = np.array([171.2, 165.0, 180.3, 158.9, 175.5, 169.1, 183.0])
for name, statistic in {"mean": np.mean, "median": np.median}.items():
    values = bootstrap(heights, statistic, 500, seed=1)
    print(name, *interval(values))
