"""Thirty classes whose objects call one another's methods, and hold arrays."""

import random
import numpy as np
class Agent:
    def __init__(self, w):
        self.w = w; self.energy = 5; self.friends = []; self.memory = {}; self.pos = np.zeros(2)
    def meet(self, other):
        self.friends.append(other); other.memory[self.energy] = self
        other.react(self)
class A0(Agent):
    def react(self, other):
        self.energy += 0
        self.pos = self.pos + other.pos * 0
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A1(Agent):
    def react(self, other):
        self.energy += 1
        self.pos = self.pos + other.pos * 1
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A2(Agent):
    def react(self, other):
        self.energy += 2
        self.pos = self.pos + other.pos * 2
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A3(Agent):
    def react(self, other):
        self.energy += 3
        self.pos = self.pos + other.pos * 3
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A4(Agent):
    def react(self, other):
        self.energy += 4
        self.pos = self.pos + other.pos * 4
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A5(Agent):
    def react(self, other):
        self.energy += 5
        self.pos = self.pos + other.pos * 5
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A6(Agent):
    def react(self, other):
        self.energy += 6
        self.pos = self.pos + other.pos * 6
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A7(Agent):
    def react(self, other):
        self.energy += 7
        self.pos = self.pos + other.pos * 7
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A8(Agent):
    def react(self, other):
        self.energy += 8
        self.pos = self.pos + other.pos * 8
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A9(Agent):
    def react(self, other):
        self.energy += 9
        self.pos = self.pos + other.pos * 9
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A10(Agent):
    def react(self, other):
        self.energy += 10
        self.pos = self.pos + other.pos * 10
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A11(Agent):
    def react(self, other):
        self.energy += 11
        self.pos = self.pos + other.pos * 11
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A12(Agent):
    def react(self, other):
        self.energy += 12
        self.pos = self.pos + other.pos * 12
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A13(Agent):
    def react(self, other):
        self.energy += 13
        self.pos = self.pos + other.pos * 13
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A14(Agent):
    def react(self, other):
        self.energy += 14
        self.pos = self.pos + other.pos * 14
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A15(Agent):
    def react(self, other):
        self.energy += 15
        self.pos = self.pos + other.pos * 15
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A16(Agent):
    def react(self, other):
        self.energy += 16
        self.pos = self.pos + other.pos * 16
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A17(Agent):
    def react(self, other):
        self.energy += 17
        self.pos = self.pos + other.pos * 17
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A18(Agent):
    def react(self, other):
        self.energy += 18
        self.pos = self.pos + other.pos * 18
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A19(Agent):
    def react(self, other):
        self.energy += 19
        self.pos = self.pos + other.pos * 19
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A20(Agent):
    def react(self, other):
        self.energy += 20
        self.pos = self.pos + other.pos * 20
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A21(Agent):
    def react(self, other):
        self.energy += 21
        self.pos = self.pos + other.pos * 21
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A22(Agent):
    def react(self, other):
        self.energy += 22
        self.pos = self.pos + other.pos * 22
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A23(Agent):
    def react(self, other):
        self.energy += 23
        self.pos = self.pos + other.pos * 23
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A24(Agent):
    def react(self, other):
        self.energy += 24
        self.pos = self.pos + other.pos * 24
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A25(Agent):
    def react(self, other):
        self.energy += 25
        self.pos = self.pos + other.pos * 25
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A26(Agent):
    def react(self, other):
        self.energy += 26
        self.pos = self.pos + other.pos * 26
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A27(Agent):
    def react(self, other):
        self.energy += 27
        self.pos = self.pos + other.pos * 27
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A28(Agent):
    def react(self, other):
        self.energy += 28
        self.pos = self.pos + other.pos * 28
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class A29(Agent):
    def react(self, other):
        self.energy += 29
        self.pos = self.pos + other.pos * 29
        if self.friends and random.random() < .1:
            random.choice(self.friends).react(self)
    def act(self):
        self.meet(random.choice(self.w.agents))
class World:
    def __init__(self):
        self.agents = [A0(self), A1(self), A2(self), A3(self), A4(self), A5(self), A6(self), A7(self), A8(self), A9(self), A10(self), A11(self), A12(self), A13(self), A14(self), A15(self), A16(self), A17(self), A18(self), A19(self), A20(self), A21(self), A22(self), A23(self), A24(self), A25(self), A26(self), A27(self), A28(self), A29(self)]
    def step(self):
        random.shuffle(self.agents)
        for a in self.agents:
            a.act()
w = World()
for t in range(10):
    w.step()
