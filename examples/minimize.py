"""Aim a ball through air with `scipy.optimize.minimize`. The flight takes as many steps as it takes."""

import numpy as np
from scipy.optimize import minimize

import anfer

STEP, DRAG, GRAVITY = 0.01, 0.02, np.array([0.0, -9.81])


def distance(velocity):
    position = np.array([0.0, 1.5])
    while True:
        velocity = velocity + STEP * (GRAVITY - DRAG * np.linalg.norm(velocity) * velocity)
        if position[1] + STEP * velocity[1] < 0:
            return position[0] - position[1] * velocity[0] / velocity[1]
        position += STEP * velocity


def cost(velocity, target):
    """Land on the target, with little effort."""
    return (distance(velocity) - target) ** 2 + 1e-3 * velocity @ velocity


def main():
    found = minimize(anfer.value_and_grad(cost), np.array([10.0, 10.0]), args=(30.0,), jac=True)
    print(f"a velocity of {found.x.round(2)} lands at {distance(found.x):.2f}, after {found.nfev} flights")
    assert abs(distance(found.x) - 30.0) < 0.05


if __name__ == "__main__":
    main()
