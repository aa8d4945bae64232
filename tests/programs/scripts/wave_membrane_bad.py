import numpy as np

nx, ny, steps = 40, 28, 120
c2 = 0.2
previous = np.zeros((ny, nx))
current = np.zeros((ny, nx))
current[ny // 2, nx // 2] = 1.0
frames = np.empty((steps // 10, ny, nx))

for n in range(steps):
    lap = current[2:, 1:-1] + current[:-2, 1:-1] + current[1:-1, 2:] + current[1:-1, :-2] - 4 * current[1:-1, 1:-1]
    following = np.zeros_like(current)
    following[1:-1, 1:-1] = 2 * current[1:-1, 1:-1] - previous[1:-1, 1:-1] + c2 * lap
    following[0, :] = following[:, 1]
    previous, current = current, following
    if n % 10 == 0:
        frames[n // 10] = current
print(frames.std(axis=(1, 2)))
