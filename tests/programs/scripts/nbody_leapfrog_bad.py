from dataclasses import dataclass, field

import numpy as np


@dataclass
class System:
    pos: np.ndarray
    vel: np.ndarray
    mass: np.ndarray
    softening: float = 0.05
    energies: list = field(default_factory=list)

    @property
    def acceleration(self):
        gap = self.pos[None, :, :] - self.pos[:, None, :]
        inverse = ((gap**2).sum(-1) + self.softening**2) ** -1.5
        return (gap * (inverse * self.mass)).sum(axis=1)

    def step(self, dt):
        self.vel += 0.5 * dt * self.acceleration
        self.pos += dt * self.vel
        self.vel += 0.5 * dt * self.acceleration
        self.energies.append(0.5 * np.sum(self.mass * np.sum(self.vel**2, axis=1)))


rng = np.random.default_rng(2)
system = System(rng.normal(size=(12, 3)), np.zeros((12, 3)), np.ones(12) / 12)
for _ in range(100):
    system.step(0.01)
print(max(system.energies))
