import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

series = np.cumsum(np.random.default_rng(11).normal(size=120))
LAGS = 6

windows = sliding_window_view(series, LAGS)
inputs, targets = windows[:-1], series[LAGS:]
design = np.c_[inputs, np.ones(len(inputs))]
weights = np.linalg.pinv(design) @ targets

recent = list(series[-LAGS:])
for _ in range(10):
    recent.append(np.dot(weights[:-1], recent[-LAGS:]) + weights[-1])
print(np.round(recent[LAGS:], 2))
