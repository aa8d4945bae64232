import numpy as np
from scipy import sparse


def column_norms(X):
    if sparse.issparse(X):
        return np.sqrt(np.asarray(X.multiply(X).sum(axis=0))).ravel()
    return np.linalg.norm(X, axis=0)


def to_numpy(x):
    if not type(x).__module__.startswith("torch"):
        return x
    return x.detach().numpy()


def values_of(table):
    return table.values if hasattr(table, "values") else table


X = np.arange(12.0).reshape(4, 3)
print(column_norms(to_numpy(values_of(X))), column_norms(sparse.csr_array(X)))
