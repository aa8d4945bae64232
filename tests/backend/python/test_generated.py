import pytest

import anfer
from tests.backend.python.generated import program
from tests.judge import judge


@pytest.mark.parametrize("seed", range(80))
@pytest.mark.parametrize("make", ["specialize", "optimize"])
def test_random_program(written, make, seed):
    judge(written(program(seed)), getattr(anfer, make), "source")
