"""A program, and a function under `jit`, follow everything that their analysis relied on."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import anfer
from anfer import limits
from tests.judge import defined

SOURCE = """
    RATE, W, CONFIG = 0.5, np.ones(2), {"scale": 2, "sizes": [1]}
    class Model:
        gain = 3
        def apply(self, x):
            return x * self.gain
    MODEL = Model()
    def helper(x, by=1, *, more=0):
        return x + by + more
    def other(x, by=1, *, more=0):
        return x - by
    def make():
        held = 1
        def read():
            return held
        def write(value):
            nonlocal held
            held = value
        return read, write
    read, write = make()
    def main(x):
        return MODEL.apply(helper(x)) * RATE * CONFIG["scale"] + len(CONFIG["sizes"]) + W.sum() * W.ndim + abs(read())
"""

CHANGES = [
    "RATE = 0.25",
    "RATE = -1",
    "W = np.arange(2.0)",
    "W = np.arange(5.0)",
    "W[0] = 7",
    "W.shape = (1, 2)",
    "CONFIG['scale'] = 5",
    "CONFIG['sizes'].append(2)",
    "Model.gain = 4",
    "MODEL.gain = 5",
    "Model.apply = other.__get__(1.0)",
    "helper = other",
    "helper.__code__ = other.__code__",
    "helper.__defaults__ = (9,)",
    "helper.__kwdefaults__['more'] = 9",
    "write(8)",
    "abs = np.negative",
]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("make", [anfer.specialize, anfer.optimize, lambda main, x: anfer.jit(main)])
def test_change_is_followed(module_of, make, change):
    module = module_of(SOURCE)
    compiled = make(module.main, 1.0)
    before = compiled(2.0)
    exec(change, vars(module))
    assert compiled(2.0) == module.main(2.0) != before


@pytest.mark.parametrize(
    "change", ["RATE += 1", "W = W + 1", "CONFIG['scale'] += 1", "Model.gain += 1", "write(read() + 1)"]
)
def test_what_keeps_changing_is_read_at_run_time(module_of, change):
    module = module_of(SOURCE)
    compiled = anfer.jit(module.main)
    for _ in range(8):
        assert compiled(2.0) == module.main(2.0)
        exec(change, vars(module))
    assert compiled.compilations == 3


def test_own_state_needs_one_compilation(module_of):
    module = module_of("""
        STEPS, LOSSES = 0, []
        class Optimizer:
            def __init__(self):
                self.t = 0
            def step(self, x):
                global STEPS
                STEPS += 1
                self.t += 2
                LOSSES.append(x)
                return STEPS + self.t + len(LOSSES)
    """)
    step = anfer.jit(module.Optimizer().step)
    assert [step(1.0) for _ in range(4)] == [4, 8, 12, 16]
    assert (module.STEPS, step.compilations) == (4, 1)


@pytest.mark.parametrize(
    "update",
    [
        "STATE = (STATE, x)",
        "STATE = [STATE]",
        "STATE = np.append(STATE, x)",
        "STATE = lambda: x",
        "TABLE[len(TABLE)] = {'x': [x]}",
        "TABLE['inner'].append(TABLE['inner'][-1] + x)",
        "TABLE['inner'] = [*TABLE['inner'], x]",
    ],
)
def test_source_is_right_on_later_calls(module_of, update):
    source = f"""
        STATE, TABLE = 0, {{"inner": [1]}}
        def main(x):
            global STATE
            before = type(STATE).__name__, len(TABLE), len(TABLE["inner"]), TABLE["inner"][-1]
            {update}
            return before
    """
    original, emitted = module_of(source).main, defined(anfer.optimize(module_of(source).main, 1).source)
    assert [emitted(x) for x in range(5)] == [original(x) for x in range(5)]


def test_rewritten_program_refuses_to_be_stale(module_of):
    module = module_of(SOURCE)
    program = anfer.specialize(module.main, 1.0)
    program.changed()
    module.RATE = 2.0
    with pytest.raises(anfer.AnferError, match="RATE has changed"):
        program(1.0)


def test_optimizing_a_program_leaves_it_alone(module_of):
    program = anfer.specialize(module_of("def main(x):\n    return (x, x + 1)[0]").main, 1)
    before = str(program)
    assert anfer.optimize(program).counts()["make_tuple"] == 0
    assert str(program) == before


@anfer.jit
def scaled(x, by=2):
    """Scales."""
    return x * by


class Scaler:
    def __init__(self, by):
        self.by = by

    @anfer.jit
    def apply(self, x):
        return scaled(x, by=self.by)


def plus_one(function):
    @functools.wraps(function)
    def wrapper(x):
        return function(x) + 1

    return wrapper


def test_jit_as_decorator_method_and_callee():
    assert (scaled.__name__, scaled.__doc__, scaled(3), scaled(3, by=1.5)) == ("scaled", "Scales.", 6, 4.5)
    assert [Scaler(by).apply(2) for by in (3, 4)] == [6, 8]
    assert Scaler.apply.compilations == 1
    assert str(anfer.infer(lambda x: Scaler(2).apply(x), np.ones(3, np.float32)).result) == "f32[3]"
    assert anfer.jit(plus_one(scaled))(3) == 7


def size(x):
    return x.size


def test_jit_keeps_a_bounded_number_of_programs(monkeypatch):
    monkeypatch.setattr(limits, "JIT_PROGRAMS", 3)
    compiled = anfer.jit(size)
    assert [compiled(np.ones(n)) for n in (1, 2, 3, 1, 2, 3)] == [1, 2, 3] * 2
    assert compiled.compilations == 3
    assert [compiled(np.ones(n)) for n in (4, 1)] == [4, 1]
    assert compiled.compilations == 5


def test_jit_from_several_threads():
    compiled = anfer.jit(size)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: compiled(np.ones(n % 5)), range(60))) == [n % 5 for n in range(60)]


@pytest.mark.parametrize(
    "body",
    [
        "if k:\n    STATE = [0, 0]\n    raise IndexError",
        "if k:\n    STATE.append(0)\n    raise IndexError",
        "STATE.append(0)\n[1][k]\nSTATE.pop()",
        "old, STATE = STATE, 'text'\n[1][k]\nSTATE = old",
    ],
)
def test_source_is_right_after_an_exception(module_of, body):
    lines = ["global STATE", "size = len(STATE)", *body.split("\n"), "return size"]
    source = "STATE = [0]\ndef main(k):\n" + "".join(f"    {line}\n" for line in lines)
    functions = module_of(source).main, defined(anfer.optimize(module_of(source).main, 0).source)
    for function in functions:
        with pytest.raises(IndexError):
            function(1)
    assert functions[0](0) == functions[1](0) > 1
