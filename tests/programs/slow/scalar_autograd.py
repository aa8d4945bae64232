"""A graph of small objects and closures that grows in nested loops."""

import random
import math
import numpy as np
class Value:
    def __init__(self, data, kids=()):
        self.data = data; self.grad = 0.0; self._prev = set(kids); self._back = lambda: None
    def __add__(self, o):
        o = o if isinstance(o, Value) else Value(o)
        out = Value(self.data + o.data, (self, o))
        def back(): self.grad += out.grad; o.grad += out.grad
        out._back = back
        return out
    __radd__ = __add__
    def __mul__(self, o):
        o = o if isinstance(o, Value) else Value(o)
        out = Value(self.data * o.data, (self, o))
        def back(): self.grad += o.data * out.grad; o.grad += self.data * out.grad
        out._back = back
        return out
    def tanh(self):
        out = Value(np.tanh(self.data), (self,))
        def back(): self.grad += (1 - out.data ** 2) * out.grad
        out._back = back
        return out
    def backward(self):
        topo, seen = [], set()
        def build(v):
            if v not in seen:
                seen.add(v)
                for c in v._prev: build(c)
                topo.append(v)
        build(self); self.grad = 1.0
        for v in reversed(topo): v._back()
class Neuron:
    def __init__(self, n): self.w = [Value(random.uniform(-1, 1)) for _ in range(n)]; self.b = Value(0.0)
    def __call__(self, x): return sum((w * xi for w, xi in zip(self.w, x)), self.b).tanh()
class Layer:
    def __init__(self, a, b): self.ns = [Neuron(a) for _ in range(b)]
    def __call__(self, x): return [n(x) for n in self.ns]
net = [Layer(3, 8), Layer(8, 8), Layer(8, 1)]
X = np.random.randn(10, 3)
params = [p for l in net for n in l.ns for p in n.w + [n.b]]
for epoch in range(20):
    loss = Value(0.0)
    for x in X:
        h = list(x)
        for l in net: h = l(h)
        loss = loss + h[0] * h[0]
    for p in params: p.grad = 0.0
    loss.backward()
    for p in params: p.data -= 0.01 * p.grad
