"""Settings, and which files are checked. ruff is the oracle for excludes and ignore files."""

import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import anfer
from anfer.checking import trees
from anfer.cli import commands
from tests.checking.trees import reported, write

TREE = """
    import shared_sizes
    np.ones(shared_sizes.N).reshape(3)
    np.ones(2)[2]
    --- lib/shared_sizes.py
    N = 2
    --- old/a.py
    np.ones(2).reshape(3)
    --- .hidden/a.py
    np.ones(2).reshape(3)
"""


def check(*words):
    return CliRunner().invoke(commands, ["check", *map(str, words)], catch_exceptions=False)


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.anfer]\nignore = ["index"]\nexclude = ["old/"]\nsearch-path = ["lib"]'),
        ("setup.cfg", "[anfer]\nignore = index, key\nexclude =\n  a, old/{a,b}.py\nsearch_path = lib"),
    ],
)
def test_settings(name, text, saved, tmp_path):
    write(tmp_path, TREE)
    assert reported(tmp_path) == {("main.py", 4, "index"), ("a.py", 2, "shape")}
    (tmp_path / name).write_text(text, **saved)
    assert reported(tmp_path) == {("main.py", 3, "shape")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ignore = ['shapes']", "'shapes' is not a code"),
        ("ignor = []", "not a setting"),
        ("exclude = 'a'", "list"),
        ("search-path = ['scr']", "'scr' is not a folder"),
        ("=", "cannot read"),
    ],
)
def test_bad_settings(text, cause, tmp_path):
    (tmp_path / "pyproject.toml").write_text(f"[tool.anfer]\n{text}")
    with pytest.raises(anfer.AnferError, match=cause):
        anfer.check(tmp_path)


PROJECTS = """
    np.ones(2)[2]
    np.ones(2, "f") + np.ones(2)
    --- pyproject.toml
    [tool.anfer]
    ignore = ["index"]
    --- a/setup.cfg
    [anfer]
    search-path = lib
    --- a/lib/sizes.py
    N = 2
    --- a/deep/one.py
    import sizes
    np.ones(sizes.N)[2]
    --- b/pyproject.toml
    [tool.anfer]
    search-path = ["lib"]
    strict = true
    --- b/lib/sizes.py
    N = 3
    --- b/two.py
    import sizes
    np.ones(sizes.N, "f")[2:] + np.ones(2)
    --- c/pyproject.toml
    [tool.other]
    --- c/three.py
    np.ones(2)[2]
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_file_takes_its_nearest_settings(jobs, tmp_path, monkeypatch):
    write(tmp_path, PROJECTS.replace("np.ones(2)[2]\n    np", "np", 1))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trees, "_BYTES_PER_PROCESS", 1)
    assert reported(tmp_path) == {("main.py", 2, "widening"), ("one.py", 3, "index"), ("two.py", 3, "widening")}
    assert "1 error and 1 warning" in check("a/deep/one.py", "b/two.py", "c", "-j", jobs).stdout
    assert [check(*paths, "-j", jobs).exit_code for paths in (["main.py", "c"], ["b", "c"])] == [0, 1]
    assert check("--config", "pyproject.toml", "-j", jobs).exit_code == 0


FILES = "a.py gen.py x_pb2.py gen/b.py gen/keep.py gen/in/c.py src/a.py src/gen/d.py src/gen/in/e.py src/sub/f.py"
EXCLUDES = [
    *("gen", "gen/", "./gen", "/gen", "src/gen", "gen/*", "gen/**", "gen/*.py", "**/gen", "**/gen/**", "**/a.py"),
    *("src/**/a.py", "*/a.py", "a.py", "./a.py", "*_pb2.py", "ge?", "ge*", "{a,b}.py", "src/{gen,sub}", "[ab].py"),
    *("[!ab].py", "in/c.py", "in/", "GEN", "src/../gen", "**/in/*.py", r"\a.py", r"ge\*", r"\{a,b\}.py"),
]
LAYOUTS = [
    *({"pyproject.toml": f"[tool.TOOL]\nexclude = ['{pattern}']"} for pattern in EXCLUDES),
    {
        "pyproject.toml": "[tool.TOOL]\nexclude = ['a.py', 'src/sub']",
        "src/pyproject.toml": "[tool.TOOL]\nexclude = ['in']",
    },
    {"pyproject.toml": "[tool.TOOL]\nexclude = ['src']", "src/pyproject.toml": "[tool.TOOL]"},
    {".gitignore": "gen"},
    *(
        {".git/info/exclude": "x_*", ".gitignore": text}
        for text in (
            "gen/",
            "/gen",
            "{a,b}.py",
            "gen/*\n!gen/keep.py",
            "gen\n!keep.py",
            "*\n!*/\n!a.py",
            "# a.py\r\n/a.py \r\n",
            "**/in",
            "gen/**",
            "gen/**\n!gen/keep.py",
            "src/gen/",
            "src/**/in",
            "src/*.py",
            "!x_pb2.py",
            "*.py\n!gen/",
            "/*\n!/src",
            "[\na.py\n\\",
        )
    ),
    {".git/HEAD": "", ".gitignore": "a.py\nin", "src/.gitignore": "!a.py\n/gen", ".ignore": "gen.py\n!/a.py"},
    {".git/HEAD": "", ".gitignore": "a.py", "src/.git/HEAD": ""},
]
NAMED = [["."], ["gen", "src/gen/in", "src/a.py"], ["gen", "src/gen/in", "src/a.py", "--force-exclude"]]


def listed_by_both(folder, *words):
    ruff = [sys.executable, "-m", "ruff", "check", "--no-cache", "--show-files", *words]
    theirs = subprocess.run(ruff, capture_output=True, text=True, check=True).stdout.splitlines()
    ours = [line.partition(": ")[0] for line in check("-v", *words).stdout.splitlines()]
    return [
        {Path(name).resolve().relative_to(folder) for name in each if name.endswith(".py")} for each in (ours, theirs)
    ]


def lay_out(folder, files):
    for name, text in (dict.fromkeys(FILES.split(), "") | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(text.replace("TOOL", tool) for tool in ("anfer", "ruff")))


@pytest.mark.parametrize("files", LAYOUTS, ids=str)
def test_the_files_are_those_that_ruff_takes(files, tmp_path, monkeypatch):
    lay_out(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    for words in NAMED:
        ours, theirs = listed_by_both(tmp_path, *words)
        assert ours == theirs, words


def test_the_option_counts_from_the_working_folder(tmp_path, monkeypatch):
    lay_out(tmp_path, {"pyproject.toml": "[tool.TOOL]"})
    monkeypatch.chdir(tmp_path / "src")
    ours, theirs = listed_by_both(tmp_path, "--exclude", "gen/in")
    assert ours == theirs and len(ours) == 3
