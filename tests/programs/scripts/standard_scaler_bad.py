import numpy as np


class Scaler:
    def __init__(self):
        self.mean = None
        self.scale = None

    def fit(self, X):
        self.mean = X.mean(axis=0)
        self.scale = X.std(axis=0) + 1e-9
        return self

    def transform(self, X):
        return (X - self.mean) / self.scale

    @classmethod
    def fitted(cls, X):
        return cls()

    @staticmethod
    def split(X, share):
        cut = int(len(X) * share)
        return X[:cut], X[cut:]


train, test = Scaler.split(np.random.rand(50, 4), 0.8)
scaler = Scaler.fitted(train)
print(scaler.transform(test).mean(axis=0))
