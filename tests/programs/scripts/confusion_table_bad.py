import numpy as np

CLASSES = ["cat", "dog", "bird"]
rng = np.random.default_rng(7)
truth = rng.integers(0, len(CLASSES), size=90)
scores = rng.random((90, len(CLASSES))) + np.eye(len(CLASSES))[truth]
guess = scores.max(axis=1)

table = np.zeros((len(CLASSES), len(CLASSES)), dtype=int)
for actual, predicted in zip(truth, guess):
    table[actual, predicted] += 1

recall = np.diag(table) / table.sum(axis=1)
for name, value in zip(CLASSES, recall):
    print("{:>6} {:.2f}".format(name, value))
