import numpy as np
from scipy.optimize import minimize

history = []
best = None
calls = {}


def objective(x):
    global best
    value = np.sum((x - np.arange(3)) ** 2)
    history.append(value)
    calls["last"] = x.copy()
    if best is None or value < best[0]:
        best = value, x.copy()
    return value


result = minimize(objective, np.zeros(3))
print(history[0], history[-1], best[1] @ np.ones(3), calls["last"].shape, result.x)
