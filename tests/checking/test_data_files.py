"""The sizes that `check` takes from data files, and the files that it leaves alone."""

import os
import pickle
import textwrap

import numpy as np
import pytest
from click.testing import CliRunner

import anfer
from anfer import limits
from anfer.cli.check import check
from tests.libraries.oracle import Oracle

HEAD = """
import csv, glob, os, shutil, subprocess
from pathlib import Path
import numpy as np
HERE = os.path.dirname(os.path.abspath(__file__))
DATA = Path(__file__).resolve().parent / "data"
"""
CLASH = "np.load('data/a.npy') + np.ones(4)"


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    (root / "data").mkdir(parents=True)
    (root / "setup.py").touch()
    np.save(root / "data/a.npy", np.zeros((5, 3), np.float32))
    np.save(root / "data/b.npy", np.zeros((6, 2), int))
    np.savez_compressed(root / "both.npz", x=np.zeros((4, 2)), names=np.array(["a", "b"]))
    np.savetxt(root / "table.csv", np.ones((7, 3)), delimiter=",", header="a,b,c", comments="")
    np.savetxt(root / "column.txt", np.ones(9))
    np.savetxt(root / "long.txt", np.ones(300), fmt="%d")
    np.zeros(10, np.int16).tofile(root / "raw.bin")
    return root


def errors(project, body, name="script.py", **options):
    (project / name).write_text(HEAD + textwrap.dedent(body))
    return anfer.check(project / name, **options)


READS = [
    "np.load('data/a.npy'), np.load('./data/../data/b.npy'), np.load(os.path.join(HERE, 'data', 'a.npy'))",
    "np.load(DATA / 'a.npy'), np.load(f'{DATA}/b.npy'), np.load(str(DATA) + os.sep + 'a.npy')",
    "np.load(HERE + '/data/a.npy')",
    "np.load(DATA.parents[0].joinpath('data', 'a.txt').with_suffix('.npy')), np.load(Path('data', 'b.npy').resolve())",
    "np.load(os.getcwd() + '/data/a.npy'), np.load(Path.cwd() / 'data/b.npy'), np.load(os.path.abspath('data/a.npy'))",
    "np.load(open('data/a.npy', 'rb')), np.load((DATA / 'b.npy').open('rb'))",
    "with open('column.txt') as file:\n  found = np.loadtxt(file)\nfound",
    "with open('column.txt') as file:\n  found = np.array([float(line) for line in file])\nfound",
    "x = np.array([])\nwith open('long.txt') as file:\n  for line in file: x = np.append(x, float(line))\nx",
    "np.zeros(len(open('table.csv').readlines()))",
    "[np.load(os.path.join('data', name)) for name in sorted(os.listdir('data'))]",
    "[np.load(name) for name in sorted(glob.glob('data/*.npy'))], np.zeros(len(list(DATA.glob('*.npy'))))",
    "archive = np.load('both.npz'); archive['x'], np.zeros(len(archive.files)), np.zeros(archive['names'].shape)",
    "with np.load('both.npz') as archive:\n  found = dict(archive.items())['x']\nfound",
    "np.loadtxt('column.txt'), np.loadtxt('column.txt', ndmin=2)",
    "a, c = np.loadtxt('table.csv', delimiter=',', skiprows=1, usecols=[0, 2], unpack=True); a, c",
    "np.genfromtxt('table.csv', delimiter=','), np.zeros(np.loadtxt('table.csv', dtype=str, delimiter=',').shape)",
    "np.fromfile('raw.bin', np.int16), np.fromfile('raw.bin', dtype='u1', offset=4)",
    "found = np.load('data/a.npy'); np.save(f'{HERE}/out', found); found",
    "np.savetxt(HERE + '/other.txt', [1]); np.save('c', [1]); np.loadtxt('column.txt'), np.load('data/a.npy')",
    "r = np.genfromtxt('table.csv', delimiter=',', names=True); r[r.dtype.names[0]], r[2:]['b'], np.zeros(len(r))",
    "with open('table.csv', newline='') as file:\n  rows = csv.reader(file); next(rows)\n"
    "  found = [[float(each) for each in row] for row in rows]\nnp.array(found)",
    "np.array([[float(row['a']), float(row['c'])] for row in csv.DictReader(open('table.csv'))])",
    "np.array(list(csv.reader(open('table.csv')))[1:], dtype=float)",
]


@pytest.mark.parametrize("case", READS)
def test_what_is_read_is_what_the_reader_gives(project, case):
    Oracle(project, HEAD).exact(case)


def test_scipy_files(project):
    io = pytest.importorskip("scipy.io")
    io.savemat(project / "m.mat", {"X": np.ones((4, 3), np.float32), "y": np.arange(4), "title": "text"})
    io.wavfile.write(project / "s.wav", 8000, np.zeros((20, 2), np.int16))
    oracle = Oracle(project, HEAD + "import scipy.io\nfrom scipy.io import wavfile")
    oracle.exact("m = scipy.io.loadmat('m.mat'); m['X'], m['y'], scipy.io.loadmat('m.mat', squeeze_me=True)['y']")
    oracle.exact("scipy.io.loadmat('m.mat', simplify_cells=True, mat_dtype=True)['y']")
    oracle.exact("rate, sound = wavfile.read('s.wav'); sound, np.zeros(rate)")
    oracle.fails("scipy.io.loadmat('m.mat')['x']", "'x'")


@pytest.mark.parametrize(
    ("case", "says"), [("np.load('both.npz')['y']", "no array 'y'"), ("np.load('both.npz').shape", "an archive")]
)
def test_archives(project, case, says):
    Oracle(project, HEAD).fails(case, says)


def test_records(project):
    oracle = Oracle(project, HEAD + "r = np.genfromtxt('table.csv', delimiter=',', names=True)")
    oracle.fails("r['d']", "no field 'd', only a, b, c")
    oracle.fails("r[:, 0]", "too many indices")
    oracle.sound("r[1:].dtype.names = 'd', 'e', 'f'; r['d']", "Any")


def test_rows_by_name(project):
    Oracle(project, HEAD).fails("for row in csv.DictReader(open('table.csv')): row['d']\n1", "'d'")


def test_edited_names_of_fields(project):
    case = "rows = csv.DictReader(open('table.csv')); rows.fieldnames[0] = 'd'; next(rows)['d']"
    Oracle(project, HEAD).sound(case, "Any")


def test_mapped_files(project):
    oracle = Oracle(project, HEAD + "m = np.load('data/a.npy', mmap_mode='r+')")
    oracle.sound("m[1:].flush(); m.reshape(-1).flush(); m.filename; (m - m.mean(0)).ravel()", "Any")
    oracle.fails("m[1:] @ np.ones(99)", "is not 99")
    oracle.fails("np.exp(m).sum(axis=4)", "axis 4")


def test_text_has_one_or_two_axes(project):
    Oracle(project, HEAD).fails("np.savetxt('out.txt', np.ones((2, 2, 2)))", "one or two axes")


@pytest.mark.parametrize(
    "body",
    [
        CLASH,
        "points = np.load(DATA / 'a.npy')\nkept = points[1:]\nkept + np.ones(4)",
        "def load(name):\n    return np.load(DATA / name)\ndef main():\n    load('a.npy') + np.ones(4)\nmain()",
        "from loader import points\npoints[:5] + np.load('data/a.npy')",
        f"{CLASH}\nnp.save('data/a.npy', 1)",
        f"def save(name):\n    np.save(name, 1)\ndef main():\n    {CLASH}\n    save(input())\nmain()",
    ],
)
def test_the_message_names_the_file(project, body):
    (project / "loader.py").write_text("import numpy as np\npoints = np.load('data/b.npy')")
    (found,) = errors(project, body)
    assert any(note.startswith("3 comes from the file") and "a.npy, read at" in note for note in found.notes)


@pytest.mark.parametrize(
    "before",
    [
        "np.save('data/a.npy', np.ones(4))",
        "np.save(DATA / 'a', np.ones(4))",
        "name = 'a'\nnp.save(f'data/{name}.npy', np.ones(4))",
        "np.save(input(), np.ones(4))",
        "def make(name):\n    np.save(name, np.ones(4))\nmake('data/a.npy')",
        "with open('data/a.npy', 'wb') as file:\n    file.write(b'')",
        "(DATA / 'a.npy').write_bytes(b'')",
        "shutil.copy('other/a.npy', 'data')",
        "subprocess.run(['make'])",
        "import maker",
        "os.chdir('elsewhere')",
    ],
)
def test_a_file_that_may_change_first_is_not_read(project, before):
    (project / "maker.py").write_text("import numpy as np\nnp.save('data/a.npy', np.ones(4))")
    assert errors(project, f"{before}\n{CLASH}") == []


@pytest.mark.parametrize(
    "body",
    [
        "for step in range(2):\n    x = np.load('data/a.npy')\n    np.save('data/a.npy', np.ones(4))\nx + np.ones(4)",
        "def load():\n    return np.load('data/a.npy')\nload()\nnp.save('data/a.npy', np.ones(4))\nload() + np.ones(4)",
        "with open('column.txt') as file:\n    file.readline()\n    np.loadtxt(file) + np.ones(8)",
        "np.loadtxt('column.txt', converters=float) + np.ones(4)",
        "with open('column.txt') as file:\n    next(file)\n    np.array([1 for line in file]) + np.ones(8)",
        "np.loadtxt('table.csv') + np.ones(4)",
        "np.load('table.csv') + np.ones(4)",
        "np.load('data') + np.load('') + np.load('a\\0') + np.load('missing.npy') + np.ones(4)",
        "np.load(os.path.join('data', os.listdir('data')[0])) + np.ones(2)",
        "np.ones(3) + np.ones(3 if os.getcwd().endswith('project') or len(os.getcwd()) == 1 else 1)",
    ],
)
def test_what_is_not_certain_stays_unknown(project, body):
    assert errors(project, body) == []


def test_only_the_projects_own_regular_files(project, monkeypatch):
    monkeypatch.chdir(project)
    np.save(project.parent / "outside.npy", np.ones(3))
    (project / "link.npy").symlink_to(project.parent / "outside.npy")
    os.mkfifo(project / "pipe.npy")
    for name in ("../outside.npy", "link.npy", "pipe.npy", f"file://{project}/data/a.npy"):
        assert errors(project, f"np.load({name!r}) + np.ones(4)") == []
    monkeypatch.setattr(limits, "DATA_BYTES", 10)
    assert errors(project, "np.loadtxt('column.txt') + np.ones(4)") == []


class _Trace:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_nothing_is_unpickled(project):
    trace = _Trace(str(project / "unpickled"))
    (project / "plain.npy").write_bytes(pickle.dumps(trace))
    np.save(project / "objects.npy", np.array([trace]))
    np.savez(project / "objects.npz", x=np.array([trace]))
    for load in (
        "'plain.npy', allow_pickle=True)",
        "'objects.npy', allow_pickle=True)",
        "'objects.npz', None, True)['x']",
    ):
        assert errors(project, f"np.load({load} + np.ones(4)") == []
    assert not (project / "unpickled").exists()


def test_candidates_must_agree(project):
    (project / "tools/data").mkdir(parents=True)
    assert len(errors(project, CLASH, "tools/script.py")) == 1
    np.save(project / "tools/data/a.npy", np.zeros(7))
    assert errors(project, CLASH, "tools/script.py") == []


def test_an_imported_module_is_judged_for_each_script(project):
    (project / "loader.py").write_text("import numpy as np\npoints = np.load('data/a.npy')")
    use = "from loader import points\npoints + np.ones(4)"
    (project / "first.py").write_text(HEAD + use)
    (project / "second.py").write_text(f"{HEAD}np.save('data/a.npy', np.ones(4))\n{use}")
    assert [os.path.basename(each.file) for each in anfer.check(project)] == ["first.py"]


def test_turning_it_off(project, monkeypatch):
    monkeypatch.chdir(project)
    assert len(errors(project, CLASH)) == 1 and errors(project, CLASH, data=False) == []
    assert [CliRunner().invoke(check, options).exit_code for options in ([], ["--no-data"])] == [1, 0]
    (project / "pyproject.toml").write_text("[tool.anfer]\ndata = false")
    assert errors(project, CLASH) == []


def test_the_cache_sees_data_come_and_change(project, monkeypatch):
    monkeypatch.chdir(project)
    errors(project, "np.load('late.npy') + np.ones(4)")
    codes = []
    for size in (None, 3, 4):
        if size:
            np.save("late.npy", np.ones(size))
        codes.append(CliRunner().invoke(check, ["--cache-dir", "cache"]).exit_code)
    assert codes == [0, 1, 0]
