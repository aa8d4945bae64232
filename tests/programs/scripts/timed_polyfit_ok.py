import functools
import time

import numpy as np


def timed(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        start = time.perf_counter()
        result = function(*args, **kwargs)
        print(f"{function.__name__}: {time.perf_counter() - start:.4f} s")
        return result

    return wrapper


@timed
def fit(x, y, degree=3):
    design = np.vander(x, degree + 1)
    coefficients, *_ = np.linalg.lstsq(design, y, rcond=None)
    return coefficients


x = np.linspace(-1, 1, 25)
coefficients = fit(x, np.cos(2 * x), degree=4)
fine = np.linspace(-1, 1, 200)
print((np.vander(fine, 5) @ coefficients).max())
