"""Random trees of many classes, whose methods recurse and change arrays."""

import random
import numpy as np
class Node:
    def __init__(self, *kids):
        self.kids = list(kids); self.cache = None; self.grad = np.zeros(3); self.visits = 0
    def value(self, x):
        self.visits += 1
        self.cache = self.compute([k.value(x) for k in self.kids], x)
        return self.cache
    def reset(self):
        self.cache = None
        for k in self.kids: k.reset()
    def back(self, g):
        self.grad = self.grad + g
        for k in self.kids: k.back(g * 0.5)
    def size(self): return 1 + sum(k.size() for k in self.kids)
class X(Node):
    def compute(self, v, x): return x
class One(Node):
    def compute(self, v, x): return np.ones(3)
class Add(Node):
    def compute(self, v, x): return v[0] + v[1]
class Sub(Node):
    def compute(self, v, x): return v[0] - v[1]
class Mul(Node):
    def compute(self, v, x): return v[0] * v[1]
class Max(Node):
    def compute(self, v, x): return np.maximum(v[0], v[1])
class Sin(Node):
    def compute(self, v, x): return np.sin(v[0])
class Cos(Node):
    def compute(self, v, x): return np.cos(v[0])
class Neg(Node):
    def compute(self, v, x):
        self.kids[0].reset()
        return -v[0]
def grow(depth):
    if depth == 0 or random.random() < .2:
        return random.choice([X, One])()
    if random.random() < .5:
        return random.choice([Sin, Cos, Neg])(grow(depth - 1))
    return random.choice([Add, Sub, Mul, Max])(grow(depth - 1), grow(depth - 1))
pop = [grow(4) for _ in range(12)]
for gen in range(10):
    for t in pop:
        t.reset(); y = t.value(np.arange(3.)); t.back(y)
    pop.sort(key=lambda t: t.size())
    a, b = random.sample(pop, 2)
    if a.kids and b.kids: a.kids[0], b.kids[0] = b.kids[0], a.kids[0]
