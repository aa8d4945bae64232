import json

import numpy as np
import pytest
from click.testing import CliRunner

import anfer
from anfer import limits
from anfer.checking import trees
from anfer.cli import commands
from anfer.domains import Domain, Intervals, Units
from tests.checking.trees import marked, reported, write

FALLING = """
    from anfer.domains import in_units
    height, time = in_units(np.ones(3), "m"), in_units(2.0, "s")
    speed = height / time
    wrong = speed + height  # ! unit
    np.log(np.tanh(np.random.rand(3)) - 2)  # ! interval
"""
CASES = {
    "at the top level": FALLING,
    "in a callee": """
        def entropy(p):
            return -np.sum(p * np.log(p))  # ! interval
        entropy(np.clip(np.random.rand(4), 0, 1))
    """,
    "in a function that nothing calls": """
        def spread(x: "f64[N]"):
            np.sqrt(np.exp(x))
            return np.sqrt(np.sin(x))  # ! interval
    """,
    "with a number from another module": """
        from anfer.domains import in_units
        from constants import GRAVITY
        GRAVITY * in_units(1.0, "s") + in_units(1.0, "m / s")
        def later():
            return GRAVITY + in_units(1.0, "m")  # ! unit
        --- constants.py
        from anfer.domains import in_units
        GRAVITY = in_units(9.81, "m / s**2")
    """,
    "behind a test": """
        x = np.sin(np.random.rand())
        if x > 0:
            np.log(x)
            if x < 0.5:
                np.log(x), np.log(1 - x)
        else:
            np.sqrt(x)  # ! interval
        np.log(x)  # ! interval
    """,
    "with an ignore comment": """
        np.log(np.zeros(3))  # anfer: ignore[interval]
    """,
    "an array that was filled": """
        counts = np.zeros(3)
        np.log(counts)  # ! interval
        counts[:] = np.load("counts.npy")
        np.log(counts)
    """,
    "an array that another function may fill": """
        counts, tables = np.zeros(3), {"a": np.zeros(3)}
        def fill():
            counts[:] = 1
        def use():
            return np.log(counts), np.log(tables["a"])
    """,
    "an array that another module may fill": """
        import tables
        np.log(tables.counts), np.log(tables.nested[0]), np.log(tables.Holder.counts)
        --- tables.py
        counts, nested = np.zeros(3), [np.zeros(3)]
        class Holder:
            counts = np.zeros(3)
    """,
    "an array that a callback may fill": """
        import library
        counts = np.zeros(3)
        def fill():
            counts[:] = 1
        library.run(fill)
        np.log(counts)
    """,
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_check_reports_what_the_domains_find(tmp_path, text):
    main = write(tmp_path, text)
    assert reported(main, domains=[Intervals(), Units()]) == marked(tmp_path)
    assert reported(main) == set()


def test_a_callback_that_is_not_analysed_may_fill_an_array(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ESCAPE_STEPS", -1)
    assert reported(write(tmp_path, CASES["an array that a callback may fill"]), domains=[Intervals()]) == set()


def test_shape_errors_are_still_found(tmp_path):
    main = write(tmp_path, "np.ones((2, 3)) @ np.ones(4)  # ! shape\n")
    assert reported(main, domains=[Intervals()]) == marked(tmp_path)


def test_text_ir_is_checked_with_the_domains(tmp_path):
    program = anfer.specialize(lambda x: np.log(np.sin(x)), anfer.spec("f64[3]"))
    (tmp_path / "program.ir").write_text(str(program))
    assert [found.code for found in anfer.check(tmp_path / "program.ir", domains=[Intervals()])] == ["interval"]


def test_what_is_not_a_list_of_domains_is_refused(tmp_path):
    with pytest.raises(anfer.AnferError, match="list of instances of Domain"):
        anfer.check(write(tmp_path, FALLING), domains=[Intervals])


def test_a_broken_domain_is_blamed(tmp_path):
    class Broken(Domain):
        def transfer(self, operation):
            raise KeyError("oops")

    with pytest.raises(anfer.AnferError, match=r"Broken\.transfer raised KeyError"):
        anfer.check(write(tmp_path, FALLING), domains=[Broken()])


@pytest.mark.parametrize(
    ("options", "codes", "status"),
    [
        ("", [], 0),
        ("--domain intervals", ["interval"], 0),
        ("--domain intervals --strict", ["interval"], 1),
        ("--domain units --domain intervals", ["unit", "interval"], 1),
        ("--domain units --domain intervals --ignore unit", ["interval"], 0),
    ],
)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_command_takes_domains(tmp_path, monkeypatch, options, codes, status, jobs):
    monkeypatch.setattr(trees, "_BYTES_PER_PROCESS", 1)
    write(tmp_path, FALLING + "    --- other.py\n")
    result = CliRunner().invoke(commands, ["check", str(tmp_path), "--format", "json", "-j", jobs, *options.split()])
    assert [found["code"] for found in json.loads(result.stdout)] == codes
    assert result.exit_code == status
