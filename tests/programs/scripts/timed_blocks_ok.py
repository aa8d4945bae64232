import time
from contextlib import contextmanager, suppress

import numpy as np


@contextmanager
def timer(name, log):
    t = time.time()
    yield
    log[name] = time.time() - t


@contextmanager
def scratch(n):
    buf = np.zeros(n)
    try:
        yield buf
    finally:
        buf[:] = 0


log = {}
with timer("build", log):
    A = np.random.rand(5, 4)
with timer("mul", log):
    B = A @ A.T
with scratch(4) as b:
    b += A[0]
print(log["mul"], B @ np.ones(5))


@contextmanager
def hushed():
    with suppress(ValueError):
        yield


with hushed():
    np.ones(2) + np.ones(3)
