from abc import ABC, abstractmethod

import numpy as np


class Joint(ABC):
    @abstractmethod
    def transform(self, q): ...


class Revolute(Joint):
    def __init__(self, length):
        self.length = length

    def transform(self, q):
        c, s = np.cos(q), np.sin(q)
        return np.array([[c, -s, self.length * c], [s, c, self.length * s], [0, 0, 1]])


class Slider(Joint):
    def transform(self, q):
        T = np.eye(3)
        T[0, 2] = q
        return T


def tip(joints, qs):
    T = np.identity(3)
    for joint, q in zip(joints, qs):
        T = T @ joint.transform(q)
    return T[:2, 2]


arm = [Revolute(1.0), Revolute(0.7), Slider()]
q = np.array([0.3, -0.5, 0.2])
jacobian = np.array([(tip(arm, q + 1e-6 * e) - tip(arm, q)) / 1e-6 for e in np.eye(3)]).T
print(np.linalg.pinv(jacobian) @ np.array([0.1, 0.0]))
