import numpy as np

tokens = np.array([3, 0, 7, 0, 5, 2])
for i in range(6):
    if tokens[i] == 0:
        print("after the marker:", tokens[i + 1])

runs, current = [], None
for value in np.random.rand(200):
    if current is not None and value < current[-1]:
        runs.append(current)
        current = None
    if current is None:
        current = [value]
    else:
        current.append(value)
print(len(runs[0]), runs[-1][-1])

memo = {}
for n in (5, 3, 5, 8):
    if n not in memo:
        memo[n] = np.ones(n)
    print(memo[n] @ np.arange(n))

best, best_loss = None, np.inf
for width in (2, 3, 4):
    w = np.random.rand(width)
    loss = np.abs(w).sum() / width
    if loss < best_loss:
        best, best_loss, best_width = w, loss, width
print(best @ np.ones(best_width))

k = 0
stack = []
while k < 5 or stack:
    if k < 5:
        stack.append(np.ones(k + 1))
        k += 1
    else:
        print(stack.pop().sum())
