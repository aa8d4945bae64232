"""The three tests of a file whose cases stand in tables."""

import pytest

from tests.libraries.oracle import Oracle


def table_tests(head, exact, sound, fails):
    """`exact` is a list of cases. `sound` gives each case's type, and `fails` words of its error."""

    @pytest.mark.parametrize("case", exact)
    def test_exact(tmp_path, case):
        Oracle(tmp_path, head).exact(case)

    @pytest.mark.parametrize(("case", "expected"), sound.items())
    def test_sound(tmp_path, case, expected):
        Oracle(tmp_path, head).sound(case, expected)

    @pytest.mark.parametrize(("case", "says"), fails.items())
    def test_fails(tmp_path, case, says):
        Oracle(tmp_path, head).fails(case, says)

    return test_exact, test_sound, test_fails
