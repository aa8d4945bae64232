import numpy as np


class Diverged(RuntimeError):
    def __init__(self, k):
        super().__init__(k)
        self.k = k


def it(A, x):
    for k in range(100):
        x = A @ x
        if not np.isfinite(x).all():
            raise Diverged(k)
    return x


try:
    x = it(np.eye(3), np.ones(3))
except Diverged as e:
    print(e.k)
else:
    print(x[2])
with np.errstate(all="ignore"), open("/dev/null", "w") as f:
    f.write(str(x))
    print(x / np.ones(3))
try:
    y = np.linalg.solve(np.eye(3), x[:3])
except np.linalg.LinAlgError:
    y = x
