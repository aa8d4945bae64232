from collections import namedtuple

import numpy as np

State = namedtuple("State", "h c")
HIDDEN, INPUT, BATCH = 16, 5, 4


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def cell(params, state, x):
    z = np.concatenate([x, state.h], axis=0) @ params["W"] + params["b"]
    i, f, o, g = np.split(z, 4, axis=1)
    c = sigmoid(f) * state.c + sigmoid(i) * np.tanh(g)
    return State(h=sigmoid(o) * np.tanh(c), c=c)


rng = np.random.RandomState(0)
params = dict(W=rng.randn(INPUT + HIDDEN, 4 * HIDDEN) * 0.1, b=np.zeros(4 * HIDDEN))
state = State(np.zeros((BATCH, HIDDEN)), np.zeros((BATCH, HIDDEN)))
outputs = []
for x in rng.randn(30, BATCH, INPUT):
    state = cell(params, state, x)
    outputs.append(state.h)
print(np.stack(outputs).shape)
