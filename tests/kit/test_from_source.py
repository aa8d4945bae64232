"""`check` and the command line read a primitive's declaration without running it."""

import numpy as np
import pytest

import anfer

KERNELS = """
    import numpy as np
    import anfer
    from anfer import kit, primitive

    open("imported", "w").close()

    def never_run(x):
        raise SystemExit("a rule was run")

    @primitive("f64[B, N], f64[N], float -> f64[B]", gradient={"v": lambda g, out, m, v, by: by * g @ m})
    def project(m, v, by=2.0):
        return by * m @ v

    @anfer.primitive(infer=never_run)
    def ruled(x):
        return x

    @kit.primitive("f64[N] -> f64[N]", infer=never_run, effects=kit.Effects(), raises=False)
    def wave(x):
        return np.sin(x)

    @primitive("f64[N] -> None", effects=kit.Effects(writes=(0,)))
    def clear(x):
        x[:] = 0
"""
MODEL = """
    import numpy as np
    import kernels
    from kernels import project, wave

    def loss(v, m):
        return np.sum(project(m, v=v) ** 2)

    def unknown(x):
        return kernels.ruled(x)

    def cleared(x):
        y = x + 1
        wave(y)
        first = wave(y) + wave(y)
        kernels.clear(y)
        return first + wave(y)
"""
M, V = np.arange(6.0).reshape(2, 3), np.array([0.5, -1.0, 2.0])


@pytest.fixture
def project(folder, monkeypatch):
    folder.write("kernels.py", KERNELS)
    folder.write("model.py", MODEL)
    monkeypatch.syspath_prepend(folder.path)
    return folder


def function_in(source, name):
    exec(source, names := {})
    return names[name]


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ("project(np.ones((2, 3)), np.ones(3)) + np.ones(2)", []),
        ("project(np.ones((2, 3)), np.ones(4))", ["signature"]),
        ("project(v=np.ones(3), m=np.ones((2, 3)), by=0.5) + np.ones(3)", ["broadcast"]),
        ("project(np.ones((2, 3)))", ["arity"]),
        ("ruled(np.ones(2)) + np.ones(3)", []),
        ("wave(np.ones(2)) + np.ones(3)", ["broadcast"]),
        ("primitive('f64[ -> f64')", ["signature"]),
        ("primitive('f64, f64 -> f64')(lambda x: x)", ["signature"]),
    ],
)
def test_check(project, line, codes):
    project.write("script.py", f"from kernels import *\n{line}\n")
    assert [(each.code, each.line) for each in anfer.check("script.py")] == [(code, 2) for code in codes]
    assert not (project.path / "imported").exists()


def test_infer_runs_nothing(project):
    assert project.anfer("infer", "model.py:loss", "f64[N]", "f64[B, N]").stdout == "f64\n"
    assert project.anfer("infer", "model.py:unknown", "f64[N]").stdout == "Any\n"
    assert not (project.path / "imported").exists()


def test_emitted_code_imports_it_and_keeps_its_effects(project):
    source = project.anfer("opt", "model.py:cleared", "f64[3]").stdout
    assert not (project.path / "imported").exists()
    assert source.count("wave(") == 2
    assert np.array_equal(function_in(source, "cleared")(V), 2 * np.sin(V + 1))


def test_a_gradient_needs_the_plugin(project):
    words = "grad", "model.py:loss", "f64[N]", "f64[B, N]"
    assert "only if --plugin names its file" in project.anfer(*words).stderr
    assert not (project.path / "imported").exists()
    gradient = function_in(project.anfer(*words, "--plugin", "kernels.py").stdout, "loss")
    assert np.allclose(gradient(V, M), 8 * M @ V @ M)


def test_text_ir_keeps_it(project):
    project.anfer("opt", "model.py:loss", "f64[N]", "f64[B, N]", "--emit", "ir", "-o", "loss.ir")
    assert project.anfer("infer", "loss.ir").stdout == "f64\n"
    assert "cannot see into" in project.anfer("grad", "loss.ir").stderr
    assert not (project.path / "imported").exists()
    gradient = function_in(project.anfer("grad", "loss.ir", "--plugin", "kernels").stdout, "loss")
    assert np.allclose(gradient(V, M), 8 * M @ V @ M)
    assert anfer.parse_ir((project.path / "loss.ir").read_text())(V, M) == np.sum((2 * M @ V) ** 2)


def test_a_file_of_rules_matches_it(project):
    rules = "import kernels\nfrom anfer.optimizer import Rule\n"
    project.write("rules.py", rules + "r = Rule(lambda m, v: kernels.project(m, v=v), lambda m, v: m @ v * 2)\n")
    source = project.anfer("opt", "model.py:loss", "f64[N]", "f64[B, N]", "--rules", "rules.py").stdout
    assert "project" not in source
    assert function_in(source, "loss")(V, M) == np.sum((2 * M @ V) ** 2)


def test_a_live_program_imports_it(project):
    import model

    source = anfer.optimize(model.loss, V, M).source
    assert "from kernels import project" in source
    assert function_in(source, "loss")(V, M) == model.loss(V, M)
