import matplotlib
import matplotlib.pyplot as plt
import pytest

from tests.libraries.oracle import Oracle

matplotlib.use("Agg")
HEAD = """
import datetime, json
import matplotlib.pyplot as plt, numpy as np
x, y, short = np.arange(5.0), np.ones(5), np.arange(4.0)
X, Y = np.meshgrid(x, short)
Z = X + Y
names = ["a", "b", "c", "d", "e"]
hidden = json.loads
"""


@pytest.fixture
def oracle(tmp_path):
    yield Oracle(tmp_path, HEAD)
    plt.close("all")
