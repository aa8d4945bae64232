"""Recursive comparisons of linked objects that hold arrays."""

import random
import numpy as np
class Cell:
    def __init__(self, name):
        self.name = name; self.pos = np.zeros(2); self.left = self.right = self.up = None; self.tags = {}; self.log = []
    def __eq__(self, o):
        if o is None: return False
        self.log.append(o)
        return self.name == o.name and (self.pos == o.pos).all() and self.left == o.left and self.right == o.right or self.left == o.right and self.right == o.left
    def __lt__(self, o):
        return self.name < o.name or (self.left is not None and o.left is not None and self.left < o.left)
def build(names):
    cells = [Cell(n) for n in names]
    random.shuffle(cells)
    for i in range(1, len(cells)):
        p = cells[random.randrange(i)]
        cells[i].up = p
        if random.random() < .5: p.left = cells[i]
        else: p.right = cells[i]
    return cells
a = build(list("abcdefghijkl")); b = build(list("abcdefghijkl")); c = build(["x", "y", "z", "w", "v", "u", "t"])
for x in a:
    for y in b + c:
        if x == y or x < y: print(x.name)
print(a == b, a[0] in c, sorted(a)[0].name)
