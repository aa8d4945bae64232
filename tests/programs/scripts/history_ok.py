from collections import defaultdict, deque

import numpy as np

hist = defaultdict(list)
win = deque(maxlen=5)
w = np.zeros(3)
for ep in range(100):
    w = w + 1
    hist["loss"].append(w.sum())
    hist["w"].append(w)
    win.append(w)
    if ep % 10 == 0:
        hist["val"].append(w.mean())
    if len(win) == 5:
        m = np.mean(win, axis=0) + np.ones(3)
W = np.array(hist["w"])
print(W[:, 2], np.array(hist["loss"]) - np.arange(100))
print(np.array(hist["val"]) - np.array(hist["loss"])[::10])
print(hist["loss"][-1])
