"""A report is used again just while all that it read is unchanged, and a cache never changes what is printed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import anfer
from anfer import disk, limits
from anfer.checking import cache, files
from anfer.cli import commands

ROOT = Path(anfer.__file__).parents[1]
FAULT = "import numpy as np\nnp.ones(3) + np.ones(4)\n"
PROJECT = {
    "pyproject.toml": "[tool.anfer]\n",
    "sizes.py": "N = 3\n",
    "model.py": "import numpy as np\nfrom sizes import N\nw = np.ones(N)\n",
    "early.py": "import numpy as np\nimport sizes, model\nmodel.w + np.ones(3)\n",
    "late.py": "import numpy as np\nimport model\nmodel.w + np.ones(3)\n",
    "optional.py": "import numpy as np\nimport extra\nnp.ones(extra.N) + np.ones(3)\n",
    "alone.py": "x = 1\n",
}


class Folder:
    def __init__(self, monkeypatch):
        self.checked, check_file = [], files.check_file
        monkeypatch.setattr(files, "check_file", lambda *args: self.checked.append(args[1].name) or check_file(*args))

    def write(self, texts):
        for name, text in texts.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).unlink() if text is None else Path(name).write_text(text)

    def output(self, *words):
        result = CliRunner().invoke(commands, ["check", *words], catch_exceptions=False)
        return result.exit_code, result.stdout, result.stderr

    def check(self, *words):
        """The files that had to be checked. The output is that of a run without a cache."""
        wanted = self.output("--no-cache", *words)
        self.checked.clear()
        assert self.output(*words) == wanted
        return {Path(name).stem for name in self.checked}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANFER_CACHE_DIR")
    made = Folder(monkeypatch)
    made.write(PROJECT)
    return made


EVERY = {Path(name).stem for name in PROJECT} - {"pyproject"}
CHANGES = {
    "nothing": ({}, set()),
    "the same text again": ({"sizes.py": "N = 3\n"}, set()),
    "a file that nothing imports": ({"alone.py": "x = 2\n"}, {"alone"}),
    "a module that is imported indirectly": ({"sizes.py": "N = 4\n"}, {"sizes", "model", "early", "late"}),
    "a module is removed": ({"model.py": None}, {"early", "late"}),
    "a missing module appears": ({"extra.py": "N = 5\n"}, {"extra", "optional"}),
    "a compiled module appears": ({"extra.pyx": ""}, {"optional"}),
    "a file appears that hides a library": ({"numpy.py": ""}, {"numpy", "model", "early", "late", "optional"}),
    "a new file": ({"new.py": FAULT}, {"new"}),
    "a setting that only filters": ({"pyproject.toml": "[tool.anfer]\nignore = ['shape']\nstrict = true\n"}, set()),
    "the search path": ({"pyproject.toml": "[tool.anfer]\nsearch-path = ['lib']\n", "lib/a.txt": ""}, EVERY),
}


@pytest.mark.parametrize(("change", "again"), CHANGES.values(), ids=CHANGES)
def test_a_change_checks_only_what_read_it(folder, change, again):
    assert folder.check() == EVERY
    folder.write(change)
    assert folder.check() == again
    assert folder.check() == set()


def test_a_file_with_errors_depends_on_the_scripts_that_may_import_it(folder):
    folder.write({"patched.py": "import numpy as np\nnp.helper = np.patched_in\n"})
    folder.check()
    for text in ("", "import numpy as np\nnp.patched_in = 1\nimport patched\n", None):
        folder.write({"host.py": text})
        assert "patched" in folder.check()


def test_a_computed_search_path_depends_on_the_folders_that_it_looked_at(folder):
    edit = "import sys, glob, os\nsys.path += glob.glob(os.path.dirname(__file__) + '/.lib*')\n"
    folder.write({"optional.py": edit + PROJECT["optional.py"]})
    folder.check()
    folder.write({".lib1/extra.py": "N = 5\n"})
    assert folder.check() == {"optional"}


def test_whatever_notes_a_read_is_checked_again(folder, monkeypatch):
    check_file = files.check_file
    monkeypatch.setattr(files, "check_file", lambda *args: disk.note_read(f"{args[1].stem}.csv") or check_file(*args))
    folder.check()
    for text in ("1", "2", None):
        folder.write({"alone.csv": text})
        assert folder.check() == {"alone"}


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
def test_every_kind_of_report_is_printed_as_it_was(folder, form):
    cell = {"cell_type": "code", "source": ["import numpy as np\n", "é = 1; np.ones(3) + np.ones(\n", "4)"]}
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]}, indent=1)
    calls = "import numpy as np, scipy_like\ndef f(é):\n    return é @ np.ones(\n4)\nreveal_type(1)\nf(np.ones(3))\n"
    folder.write({"a.ipynb": notebook, "calls.py": calls + "np.sum(scipy_like.f())\n", "broken.py": "def (:\n"})
    folder.check("--format", form, "--verbose")
    assert folder.check("--format", form, "--verbose") == set()


@pytest.mark.parametrize("words", [["--verbose"], ["--domain", "units"], ["--domain", "strict-intervals"]])
def test_options_have_their_own_results(folder, words):
    folder.check()
    folder.check("--domain", "intervals")
    assert folder.check(*words) == EVERY
    assert folder.check() == folder.check(*words) == set()


def test_another_installation_has_its_own_results(folder, monkeypatch, tmp_path_factory):
    monkeypatch.syspath_prepend(packages := tmp_path_factory.mktemp("packages"))
    folder.check()
    (packages / "numpy-9.0.dist-info").mkdir()
    assert folder.check() == EVERY
    monkeypatch.setattr(sys, "version", "3.99")
    assert folder.check() == EVERY


def in_a_process(*words):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.Popen([sys.executable, *words], env=environment, stdout=subprocess.PIPE, text=True)


def test_a_plug_in_and_what_it_imports_are_read(folder):
    plugin = "from shapes import RESULT\nSIGNATURES = {'library.make': f'int -> {RESULT}'}\n"
    folder.write({"use.py": "import library, numpy\nlibrary.make(1) + numpy.ones(3)\n"})
    steps = [
        ({"tools/plugin.py": plugin, "tools/shapes.py": "RESULT = 'f64[3]'"}, "no errors"),
        ({"tools/shapes.py": "RESULT = 'f64[4]'"}, "1 error"),
        ({"tools/plugin.py": plugin.replace("{RESULT}", "f64[1]")}, "no errors"),
    ]
    for change, summary in steps:
        folder.write(change)
        assert summary in in_a_process("-m", "anfer", "check", "use.py", "--plugin", "tools/plugin.py").communicate()[0]


def test_runs_at_once_leave_a_cache_that_serves_without_the_engine(folder):
    folder.write({f"long_{index}.py": "# padding\n" * 12_000 + FAULT for index in range(2)})
    runs = [in_a_process("-m", "anfer", "check", "-j", "2") for _ in range(3)]
    (output,) = {run.communicate()[0] for run in runs}
    probe = """if True:
        import atexit, os, sys, anfer.cli
        sys.path[0] = os.getcwd()  # as with -m
        atexit.register(lambda: print("numpy" in sys.modules))
        anfer.cli.main()"""
    assert in_a_process("-c", probe, "check").communicate()[0] == output + "False\n"


def resealed(change):
    def damage(path):
        body = change(path.read_bytes().partition(b"\n")[2])
        path.write_bytes(disk.digest(path.stem.removeprefix("anfer-").encode() + body).encode() + b"\n" + body)

    return damage


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-20]),
    "one changed word": lambda path: path.write_bytes(path.read_bytes().replace(b"alone", b"early")),
    "a pickle": lambda path: path.write_bytes(b"cos\nmkdir\n(S'unpickled'\ntR."),
    "a folder": lambda path: path.unlink() or path.mkdir(),
    "another format": resealed(lambda body: b'{"version": 2}'),
    "other entries": resealed(lambda body: b'[["kind"], [["alone.py", 1, null]]]'),
    "other reports": resealed(lambda body: body.replace(b"false", b"0")),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_cache_is_ignored(folder, damage):
    folder.check()
    (path,) = Path(".anfer_cache").glob("*.json")
    damage(path)
    assert folder.check() == EVERY
    assert not Path("unpickled").exists()


def test_the_cache_of_another_folder_is_ignored(folder, tmp_path, monkeypatch):
    folder.check()
    shutil.copytree(tmp_path, copy := tmp_path.with_name(f"{tmp_path.name}_copy"))
    monkeypatch.chdir(copy)
    assert folder.check() == EVERY


def test_a_folder_that_cannot_be_written_only_costs_time(folder):
    assert folder.check("--cache-dir", "alone.py/cache") == folder.check("--cache-dir", "alone.py/cache") == EVERY


PLACES = {
    "by default": ({}, [], ".anfer_cache"),
    "an option": ({}, ["--cache-dir", "a/b"], "a/b"),
    "a setting": ({"pyproject.toml": "[tool.anfer]\ncache-dir = 'kept'\n"}, [], "kept"),
    "setup.cfg": ({"pyproject.toml": None, "setup.cfg": "[anfer]\ncache_dir = a, b\n"}, [], "a, b"),
    "the option wins": ({"pyproject.toml": "[tool.anfer]\ncache-dir = 'kept'\n"}, ["--cache-dir", "x"], "x"),
    "off by an option": ({}, ["--no-cache"], None),
    "off by a setting": ({"pyproject.toml": "[tool.anfer]\ncache = false\n"}, [], None),
    "off in setup.cfg": ({"pyproject.toml": None, "setup.cfg": "[anfer]\ncache = no\n"}, [], None),
}


@pytest.mark.parametrize(("texts", "words", "place"), PLACES.values(), ids=PLACES)
def test_where_the_cache_is(folder, texts, words, place):
    folder.write(texts)
    folder.check(*words)
    assert [str(path.parent) for path in Path().rglob("anfer-*")] == [place] * bool(place)
    assert place is None or Path(place, ".gitignore").read_text().endswith("\n*\n")


def test_the_function_keeps_no_cache(folder):
    anfer.check(".")
    assert not list(Path().rglob("anfer-*"))


def test_a_folder_with_the_users_files_is_not_hidden_from_git(folder):
    folder.check("--cache-dir", ".")
    assert not Path(".gitignore").exists()


def test_old_cache_files_are_removed(folder, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_FILES", 2)
    for version in range(5):
        monkeypatch.setattr(cache, "_installation", version.__str__)
        folder.output("alone.py")
    assert len(list(Path(".anfer_cache").glob("*.json"))) == 3


def test_a_check_that_ran_out_of_time_is_not_kept(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "FILE_SECONDS", -1)
        folder.output("late.py")
    assert folder.check("late.py") == {"late"}
