from enum import Enum
from functools import reduce

import numpy as np


class Gate(Enum):
    IDLE = "I"
    HADAMARD = "H"
    FLIP = "X"


def matrix(gate):
    if gate is Gate.HADAMARD:
        return np.array([[1, 1], [1, -1]]) / np.sqrt(2)
    if gate is Gate.FLIP:
        return np.array([[0.0, 1.0], [1.0, 0.0]])
    return np.eye(2)


def layer(*gates):
    return reduce(np.kron, [matrix(gate) for gate in gates])


state = np.zeros(2**3, dtype=complex)
state[0] = 1
state = layer(Gate.HADAMARD, Gate.IDLE, Gate.FLIP) @ state
state = layer(Gate.IDLE, Gate.HADAMARD, Gate.IDLE) @ state
print(np.abs(state) ** 2)
