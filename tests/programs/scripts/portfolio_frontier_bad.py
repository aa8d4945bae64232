import numpy as np


def load_returns(days=250, assets=5):
    rng = np.random.default_rng(13)
    return rng.multivariate_normal(np.full(assets, 4e-4), 1e-4 * (np.eye(assets) + 0.3), size=days)


def minimum_variance(returns, target):
    mu, cov = returns.mean(0), np.cov(returns.T)
    n = len(mu)
    constraints = np.vstack([mu, np.ones(n)])
    system = np.block([[2 * cov, constraints.T], [constraints, np.zeros((2, 2))]])
    rhs = np.append(np.zeros(n), target)
    return np.linalg.solve(system, rhs)[:n]


returns = load_returns()
for target in np.linspace(0, 1e-3, 5):
    w = minimum_variance(returns, target)
    print(f"{target:.4f} {np.std(returns @ w):.5f}")
