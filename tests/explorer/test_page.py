"""What a page holds, and how it is asked for."""

import os
import random
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from click.testing import CliRunner

import anfer
from anfer.cli import commands
from anfer.explorer.passes import common_lines
from anfer.optimizer import Rule
from tests.explorer import subjects
from tests.explorer.pages import MARKUP, MARKUP_FILE, MARKUP_PROGRAM, data_of, explored

X, W = anfer.spec("f32[B, 3]"), anfer.spec("f32[3, 4]")


def names(data, contexts):
    return [data["functions"][data["contexts"][number]["function"]]["name"] for number in contexts]


def test_an_error_has_its_place_and_its_context():
    page = anfer.explore(subjects.mismatch, X, W)
    data = data_of(page)
    [problem] = data["problems"]
    source, line, column, _, end = problem["place"]
    assert data["sources"][source]["text"].split("\n")[line - 1][column:end] == "x @ w"
    assert names(data, problem["contexts"]) == ["mismatch", "project"]
    assert data["types"][data["contexts"][problem["contexts"][-1]]["parameters"][0][1]] == "f32[B, 4]"
    assert [diagnostic.code for diagnostic in page.diagnostics] == ["shape"]


@pytest.mark.parametrize(
    ("source", "types", "code"),
    [("async def f(x): pass", ["int"], "unsupported"), ("def f(x): pass", ["int", "int"], "arity")],
)
def test_a_function_that_cannot_be_entered_gets_a_page(tmp_path, source, types, code):
    data = data_of(explored(tmp_path, source, *types))
    assert [problem["code"] for problem in data["problems"]] == [code]
    assert [each["text"] for each in data["sources"]] == [source]


def test_a_union_of_callees():
    data = data_of(anfer.explore(subjects.union_of_callees, X, 1))
    [call] = data["contexts"][0]["calls"]
    assert (sorted(names(data, call["callees"])), call["others"]) == (["relu", "square"], ["tanh"])


def texts_of(stages):
    """Applies the edits, as the page's script does."""
    lines = []
    for stage in stages:
        old, lines = iter(lines), []
        for kept, removed, added in stage["edits"]:
            taken = [next(old) for _ in range(kept + len(removed))]
            lines += [*taken[:kept], *(text for text, _ in added)]
        assert next(old, None) is None
        yield lines


def test_the_stages_go_from_the_specialized_program_to_the_optimized_one():
    stages = data_of(anfer.explore(subjects.wasteful, X))["passes"]["stages"]
    first, *_, last, python = texts_of(stages)
    optimized = anfer.optimize(subjects.wasteful, X)
    assert first == str(anfer.specialize(subjects.wasteful, X)).splitlines()[2:]
    assert len(last) == len(str(optimized).splitlines()[2:]) < len(first)
    assert stages[-2]["size"] == optimized.counts().total()
    assert python == optimized.source.splitlines()


def test_a_rule_is_named_on_the_lines_that_it_changed(tmp_path):
    rule = Rule(lambda a: np.log(np.exp(a)), lambda a: np.positive(a), name="log_of_exp")
    source = "import numpy as np\ndef f(x): return np.sin(np.log(np.exp(np.cos(x))))"
    stages = data_of(explored(tmp_path, source, "f32[B]", rules=[rule], passes=[]))["passes"]["stages"]
    [stage] = [each for each in stages if each["rules"]]
    assert stage["rules"] == {"log_of_exp": 1}
    added = [pair for _, _, lines in stage["edits"] for pair in lines]
    assert ["positive" in text for text, name in added if name == "log_of_exp"] == [True]
    assert not any("cos(" in text for text, _ in added)


@pytest.mark.parametrize("seed", range(20))
def test_common_lines_are_equal_and_in_order(seed):
    rng = random.Random(seed)
    old, new = (rng.choices("abcdefgh", k=rng.randrange(12)) for _ in range(2))
    pairs = common_lines(old, new)
    assert all(old[i] == new[j] for i, j in pairs)
    assert all(side == tuple(sorted(set(side))) for side in zip(*pairs))
    assert common_lines(old, old) == [(i, i) for i in range(len(old))]


def tags_in(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, attributes))
    parser.feed(html)
    return found


def test_the_users_text_adds_no_element(tmp_path):
    page = explored(tmp_path, MARKUP_PROGRAM, "f32[B, 3]", "{'a': int}", name="größe", file=MARKUP_FILE)
    assert tags_in(page.html) == tags_in(anfer.explore(subjects.relu, X).html)
    assert MARKUP in data_of(page)["sources"][0]["text"]
    assert not any(name in ("src", "href") for _, attributes in tags_in(page.html) for name, _ in attributes)
    [(tag, attributes)] = tags_in(page._repr_html_())
    assert (tag, dict(attributes)["srcdoc"]) == ("iframe", page.html)


def test_the_command_writes_a_page_for_a_program_with_errors(tmp_path):
    output = tmp_path / "page.html"
    arguments = ["explore", f"{subjects.__file__}:mismatch", "f32[B, 3]", "f32[3, 4]", "-o", str(output)]
    result = CliRunner().invoke(commands, arguments)
    assert (result.exit_code, "[shape]" in result.output) == (0, True)
    assert "<title>mismatch" in output.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["program.py:g", "int", "-o", "page.html"], "has no g"),
        (["program.py:f", "int", "-o", "program.py"], "not overwritten"),
        (["program.py:f", "int", "-o", "no/page.html"], "cannot write"),
        (["program.py:f", "int", "--passes", "nonsense", "-o", "page.html"], "nonsense"),
    ],
)
def test_misuse_of_the_command_writes_nothing(tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "program.py").write_text("def f(x): return x")
    result = CliRunner().invoke(commands, ["explore", *arguments])
    assert (result.exit_code, said in result.output) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"program.py": "def f(x): return x"}


def test_the_page_does_not_depend_on_the_hash_seed():
    command = [
        sys.executable,
        "-m",
        "anfer",
        "explore",
        f"{subjects.__file__}:everything",
        "f32[B, 3]",
        "f64[3]",
        "int",
    ]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second
