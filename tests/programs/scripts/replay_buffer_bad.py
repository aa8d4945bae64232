import numpy as np


class Buffer:
    capacity = 64

    def __init__(self, obs_dim):
        self.obs = np.zeros((self.capacity, obs_dim), dtype=np.float32)
        self.rewards = np.zeros(self.capacity, dtype=np.float32)
        self.count = 0

    def __len__(self):
        return min(self.count, self.capacity)

    def add(self, obs, reward):
        slot = self.count % self.capacity
        self.obs[slot] = obs
        self.rewards[slot] = reward
        self.count += 1

    def sample(self, size, rng):
        picks = rng.integers(len(self), size=size)
        return self.obs[picks], self.reward[picks]


rng = np.random.default_rng(8)
buffer = Buffer(obs_dim=4)
for step in range(200):
    buffer.add(rng.normal(size=4), rng.random())
    if step >= 32 and step % 16 == 0:
        obs, rewards = buffer.sample(8, rng)
        print(obs.T @ rewards)
