"""The manual's examples run, its links lead somewhere, and what it says of the code is current."""

import functools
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
FOLDERS = ("anfer", "tests", "examples", "benchmarks")
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(path, marked):
    return [text for mark, text in FENCED.findall(path.read_text()) if mark == marked]


def examples(path):
    """A block marked `python fragment` or `python from FILE` is not a whole program."""
    return blocks(path, "python")


def lines_of(text):
    return [line for line in text.splitlines() if line]


def prose(path):
    return FENCED.sub("", path.read_text())


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def source_paths():
    """Each starts with a slash, and that of a folder ends with one."""
    files = [path.relative_to(ROOT) for folder in FOLDERS for path in ROOT.glob(f"{folder}/**/*.py")]
    folders = {f"/{folder.as_posix()}/" for file in files for folder in file.parents}
    return [*folders, *(f"/{file.as_posix()}" for file in files if not file.is_relative_to("tests/programs"))]


def python(*words, folder=None):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [name for name, path in PAGES.items() if examples(path) and name not in RUN_ELSEWHERE])
def test_the_examples_run_in_order(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples(PAGES[page])))
    printed = python("examples.py", folder=tmp_path)
    if shown := blocks(PAGES[page], "text output"):
        assert lines_of("".join(shown)) == lines_of(printed)


@pytest.mark.parametrize("page", PAGES)
def test_quoted_source_is_current(page):
    for mark, text in FENCED.findall(PAGES[page].read_text()):
        if mark.startswith("python from "):
            assert text in (ROOT / mark.removeprefix("python from ")).read_text()


@pytest.mark.parametrize("page", PAGES)
def test_the_files_that_are_named_exist(page):
    """A name is the end of one path. Outside the page on architecture, one without a folder may be the reader's."""
    ours = {*FOLDERS, *(path.name for path in ROOT.glob("anfer/*/"))}
    for name in re.findall(r"`([\w/]+(?:\.py|/))`", prose(PAGES[page])):
        found = [path for path in source_paths() if path.endswith(f"/{name}")]
        if page == "docs/architecture.md":
            assert len(found) == 1, f"{name}: {found}"
        elif name.partition("/")[0] in ours:
            assert found, name


def test_the_classes_that_the_architecture_names_exist():
    source = "".join(
        path.read_text() for folder in ("anfer", "tests/generated") for path in ROOT.glob(f"{folder}/**/*.py")
    )
    named = set(re.findall(r"`([A-Z][a-z]\w+)`", prose(PAGES["docs/architecture.md"])))
    assert named - set(re.findall(r"^class (\w+)", source, re.MULTILINE)) == {"Any", "Never"}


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
