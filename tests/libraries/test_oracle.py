"""The judge of descriptions must itself tell right from wrong."""

import pytest

from tests.libraries.oracle import Oracle


@pytest.fixture
def oracle(tmp_path):
    return Oracle(tmp_path, "import numpy as np, zlib\nx = np.ones((5, 3))")


def test_accepts(oracle):
    oracle.exact("y = x.T; y @ x, len(y), y.sum()")
    oracle.sound("x[x > 0]", "f64[_]")
    oracle.fails("y = x.T; y @ y", "5 is not 3")


@pytest.mark.parametrize(("method", "case"), [("exact", "x[x > 0]"), ("fails", "zlib.crc32(None)")])
def test_refuses(oracle, method, case):
    with pytest.raises((AssertionError, ValueError)):
        getattr(oracle, method)(case)
