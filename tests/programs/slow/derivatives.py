"""A parser and a differentiator build ever larger trees of dataclasses."""

import re
from dataclasses import dataclass, field
@dataclass
class Num:
    v: float
    def ev(self, env): return self.v
    def d(self, x): return Num(0)
    def simp(self): return self
@dataclass
class Var:
    n: str
    def ev(self, env): return env[self.n]
    def d(self, x): return Num(float(x == self.n))
    def simp(self): return self
@dataclass
class Bin:
    a: object
    b: object
    seen: list = field(default_factory=list)
    def simp(self):
        a, b = self.a.simp(), self.b.simp()
        self.seen.append(a)
        if isinstance(a, Num) and isinstance(b, Num): return Num(type(self)(a, b).ev({}))
        if a == b and isinstance(self, Sub): return Num(0)
        return type(self)(a, b)
class Add(Bin):
    def ev(self, env): return self.a.ev(env) + self.b.ev(env)
    def d(self, x): return Add(self.a.d(x), self.b.d(x))
class Sub(Bin):
    def ev(self, env): return self.a.ev(env) - self.b.ev(env)
    def d(self, x): return Sub(self.a.d(x), self.b.d(x))
class Mul(Bin):
    def ev(self, env): return self.a.ev(env) * self.b.ev(env)
    def d(self, x): return Add(Mul(self.a.d(x), self.b), Mul(self.a, self.b.d(x)))
class Div(Bin):
    def ev(self, env): return self.a.ev(env) / self.b.ev(env)
    def d(self, x): return Div(Sub(Mul(self.a.d(x), self.b), Mul(self.a, self.b.d(x))), Mul(self.b, self.b))
class Parser:
    def __init__(self, s): self.t = re.findall(r"\d+|\w+|\S", s); self.i = 0
    def peek(self): return self.t[self.i] if self.i < len(self.t) else None
    def take(self): self.i += 1; return self.t[self.i - 1]
    def expr(self):
        n = self.term()
        while self.peek() in ("+", "-"): n = (Add if self.take() == "+" else Sub)(n, self.term())
        return n
    def term(self):
        n = self.atom()
        while self.peek() in ("*", "/"): n = (Mul if self.take() == "*" else Div)(n, self.atom())
        return n
    def atom(self):
        t = self.take()
        if t == "(":
            n = self.expr(); self.take(); return n
        return Num(float(t)) if t.isdigit() else Var(t)
for s in ["x*x+1", "(x-1)/(x+1)", "x*(x*(x+2))"]:
    e = Parser(s).expr()
    for k in range(3):
        e = e.d("x").simp()
        print(e.ev({"x": 2.0}), e == e.simp())
