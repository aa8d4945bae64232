import copy
import heapq
from collections import defaultdict, deque
from types import SimpleNamespace

import numpy as np


class Value:
    def __init__(self, data, parents=()):
        self.data, self.grad, self.parents = data, None, parents
        self.push = lambda: None

    def __matmul__(self, other):
        out = Value(self.data @ other.data, (self, other))

        def push():
            self.grad = out.grad @ other.data.T
            other.grad = self.data.T @ out.grad

        out.push = push
        return out

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if id(node) not in seen:
                seen.add(id(node))
                for parent in node.parents:
                    visit(parent)
                order.append(node)

        visit(self)
        self.grad = np.ones_like(self.data)
        for node in reversed(order):
            node.push()


a, b, c = Value(np.ones((2, 3))), Value(np.ones((3, 4))), Value(np.ones((4, 1)))
(a @ b @ c).backward()
print(a.grad @ b.grad)


class Tree:
    def __init__(self, points):
        self.left = self.right = None
        self.centre = points.mean(axis=0)
        if len(points) > 4:
            half = len(points) // 2
            self.left, self.right = Tree(points[:half]), Tree(points[half:])

    def depth(self):
        return 1 if self.left is None else 1 + max(self.left.depth(), self.right.depth())


tree = Tree(np.random.rand(100, 2))
print(tree.depth(), tree.left.right.centre @ np.ones(2))

groups = defaultdict(list)
for label, point in zip("abab", np.eye(4)):
    groups[label].append(point)
print(np.mean(groups["a"], axis=0)[3], groups["never"])

heap, window = [], deque(maxlen=3)
for i in range(5):
    heapq.heappush(heap, (-i, np.ones(2) * i))
    window.append(np.ones(2))
print(heap[0][1] @ np.ones(2), np.ones(3) @ np.array(window))

state = SimpleNamespace(w=np.ones(2))
saved = copy.deepcopy(state)
state.w = np.ones(5)
print(saved.w @ np.ones(2), state.w @ np.ones(5))
