import numpy as np


def distance(a, b):
    table = np.zeros((len(a) + 1, len(b)), dtype=int)
    table[:, 0] = np.arange(len(a) + 1)
    for j in range(len(b) + 1):
        table[0, j] = j
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            change = table[i - 1, j - 1] + (a[i - 1] != b[j - 1])
            table[i, j] = min(table[i - 1, j] + 1, table[i, j - 1] + 1, change)
    return table[-1, -1]


for left, right in [("kitten", "sitting"), ("flaw", "lawn")]:
    print(left, right, distance(left, right))
