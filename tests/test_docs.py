"""The manual's examples run, its links lead somewhere, and what it says of the code is current."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import anfer
from anfer import limits

ROOT = Path(__file__).parent.parent
PAGES = {str(path.relative_to(ROOT)): path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
RUN_ELSEWHERE = ("docs/extending.md", "docs/rules.md")  # by tests/kit and tests/optimizer
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(path):
    """A block marked `python fragment` is not a whole program."""
    return [text for language, text in FENCED.findall(path.read_text()) if language == "python"]


def prose(path):
    return FENCED.sub("", path.read_text())


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def python(*words, folder=None):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [name for name, path in PAGES.items() if examples(path) and name not in RUN_ELSEWHERE])
def test_the_examples_run_in_order(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples(PAGES[page])))
    python("examples.py", folder=tmp_path)


def test_the_table_of_canonical_forms_is_current(module_of):
    rows = re.findall(r"^\| (`x[. ].*`) \| `(\w+\.\w+\(x.*)` \|$", PAGES["docs/ir.md"].read_text(), re.MULTILINE)
    assert rows
    for spellings, canonical in rows:
        for spelling in re.findall("`(.*?)`", spellings):
            function = module_of(f"def f(x): return {spelling}").f
            assert f" = {canonical}\n" in str(anfer.specialize(function, anfer.spec("f64[2, 3]")))


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    path = PAGES[page]
    for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", re.sub(r"`[^`\n]*`", "", prose(path))):
        target = path.parent / file if file else path
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_list_of_operations_is_current():
    script, text = ROOT / "docs/list_operations.py", PAGES["docs/operations.md"].read_text()
    if (versions := runpy.run_path(str(script))["VERSIONS"]) not in text:
        pytest.skip(f"the page was not made for {versions}")
    # A new process, since other tests declare primitives.
    assert python(script, "--print") == text, "run `make docs`"


def test_the_stated_limits_are_current():
    stated = re.findall(r"^\| `([A-Z_]+)` \| ([\d,]+)( MiB)?", PAGES["docs/limits.md"].read_text(), re.MULTILINE)
    values = {name: int(number.replace(",", "")) * (2**20 if unit else 1) for name, number, unit in stated}
    assert values and values == {name: getattr(limits, name) for name in values}
