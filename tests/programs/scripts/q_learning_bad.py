import random

import numpy as np

SIZE = 5
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
settings = {"alpha": 0.3, "gamma": 0.95, "epsilon": 0.2}
Q = np.zeros((SIZE, SIZE, len(MOVES)))
random.seed(0)


def move(state, action):
    dr, dc = list(MOVES.values())[action]
    row = min(max(state[0] + dr, 0), SIZE - 1)
    col = min(max(state[1] + dc, 0), SIZE - 1)
    return (row, col), float((row, col) == (SIZE - 1, SIZE - 1))


for episode in range(60):
    state = (0, 0)
    for t in range(50):
        if random.random() < settings["epsilon"]:
            action = random.randrange(4)
        else:
            action = int(np.argmax(Q[state]))
        after, reward = move(state, action)
        target = reward + settings["discount"] * Q[after].max()
        Q[state + (action,)] += settings["alpha"] * (target - Q[state][action])
        state = after
        if reward:
            break
print(Q.max(axis=2).round(2))
