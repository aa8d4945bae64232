import numpy as np

rng = np.random.default_rng(9)
PRECISION = np.linalg.inv(np.array([[1.0, 0.6], [0.6, 2.0]]))
accepted = 0


def log_density(x):
    return -0.5 * x @ PRECISION @ x


def run(steps, scale):
    global accepted
    x = np.zeros(2)
    chain = []
    for _ in range(steps):
        proposal = x + scale * rng.normal(size=2)
        if np.log(rng.random()) < log_density(proposal) - log_density(x):
            x = proposal
            accepted += 1
        chain.append(x)
    return np.array(chain)


samples = run(400, 1.0)
print(accepted / 400, samples[100:].mean(axis=0))
