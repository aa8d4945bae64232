"""From a file, through a table, to an estimator."""

import pytest

from tests.libraries.oracle import Oracle

pytest.importorskip("sklearn")
HEAD = """
    import numpy as np
    import pandas as pd
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import train_test_split
    from sklearn.preprocessing import MinMaxScaler
    prices = pd.read_csv("prices.csv")
    scaler = MinMaxScaler()
    scaled = scaler.fit_transform(prices[["close", "open"]].values)
    windows = np.array([scaled[day - 3 : day].ravel() for day in range(3, len(scaled))])
    forecast = Ridge().fit(windows[:-5], scaled[3:-5, 0]).predict(windows[-5:]).reshape(-1, 1)
    X_train, X_test, y_train, y_test = train_test_split(prices.drop(columns="close"), prices["close"])
"""


@pytest.fixture
def oracle(tmp_path):
    rows = [f"{day}.5,{day % 3}.5,{day % 7}.5\n" for day in range(40)]
    (tmp_path / "prices.csv").write_text("close,open,high\n" + "".join(rows))
    return Oracle(tmp_path, HEAD)


def test_shapes_are_followed(oracle):
    oracle.exact("forecast, X_train.values, y_test.values, Ridge().fit(X_train, y_train).predict(X_test)")


@pytest.mark.parametrize(
    ("case", "says"),
    {
        "scaler.inverse_transform(forecast)": "X has 1 features, but the scaler was fitted with 2",
        "Ridge().fit(X_train['open'], y_train)": "expected a 2D array",
        "Ridge().fit(X_train, y_test)": "30 and 10",
    }.items(),
)
def test_fails(oracle, case, says):
    oracle.fails(case, says)
