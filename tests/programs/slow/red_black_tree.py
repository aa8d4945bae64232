"""Rotations in a tree with parent links and a recursive __eq__."""

import random
class N:
    def __init__(self, k=None, parent=None): self.k = k; self.parent = parent; self.left = None; self.right = None; self.red = True
    def __eq__(self, o): return o is not None and self.k == o.k and self.left == o.left and self.right == o.right
    def rot_l(self):
        p, r = self.parent, self.right
        self.right = r.left
        if self.right: self.right.parent = self
        self.parent = r; r.left = self; r.parent = p
        if p is not None:
            if p.left == self: p.left = r
            else: p.right = r
        return r
    def rot_r(self):
        p, l = self.parent, self.left
        self.left = l.right
        if self.left: self.left.parent = self
        self.parent = l; l.right = self; l.parent = p
        if p is not None:
            if p.right == self: p.right = l
            else: p.left = l
        return l
    def insert(self, k):
        if k < self.k:
            if self.left: self.left.insert(k)
            else: self.left = N(k, self); self.left.fix()
        elif self.right: self.right.insert(k)
        else: self.right = N(k, self); self.right.fix()
        n = self
        while n.parent: n = n.parent
        return n
    def fix(self):
        p = self.parent
        if p is None: self.red = False
        elif p.red and p.parent:
            g = p.parent
            u = g.right if g.left == p else g.left
            if u and u.red: p.red = u.red = False; g.red = True; g.fix()
            elif g.left == p and p.left == self: g.rot_r(); p.red = False; g.red = True
            elif g.right == p and p.right == self: g.rot_l(); p.red = False; g.red = True
    def walk(self):
        if self.left: yield from self.left.walk()
        yield self.k
        if self.right: yield from self.right.walk()
def t1():
    t = N(0)
    for k in (8, -8, 4, 12, 10, 11, 24, 20, 22): t = t.insert(k)
    u = N(0); u.left = N(-8, u); u.right = N(8, u); u.right.left = N(4, u.right); u.right.right = N(11, u.right)
    return t == u, list(t.walk())
def t2():
    t = N(0)
    for k in random.sample(range(99), 20): t = t.insert(k)
    return t == t.rot_l()
def t3():
    a = N(1); a.insert(2); a.insert(3); a.insert(-4); a.insert(7); b = N(1); b.insert(3); b.insert(2)
    return a == b
if __name__ == "__main__": print(t1(), t2())
