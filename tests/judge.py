"""Holds anfer against CPython on a test program.

A program is a file that defines `main` and `inputs(rng)`, a list of argument tuples. It may also define:

    RESULT      the widest acceptable type
    SYMBOLIC    argument types with named sizes, and the result that they give
    AT_MOST     how many of each primitive may be left after `optimize`
    GRAD        the arguments to differentiate; `gradient(*args)` gives the answer, or else differences do
    expected    the right value, for a `main` that calls anfer itself; compared to rounding
    RAISES      some inputs raise on purpose
    SAYS        words that the error must contain, for a program under errors/
    REFUSES     the forms, of "source" and "text", that cannot hold this program
"""

import contextlib
import importlib.util
import io
import sys
import types
import warnings
from pathlib import Path

import numpy as np
from attrs import frozen

import anfer

PROGRAMS = Path(__file__).parent / "programs"


def load(path):
    """A new copy of the module, with its globals as they are at first."""
    spec = importlib.util.spec_from_file_location(f"program_{path.parent.name}_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def inputs(module):
    return module.inputs(np.random.default_rng(0))


def fingerprint(value, arrays, digits=None):
    """Plain data that is equal for two values only if they agree in every bit. Collects the arrays that it meets."""
    kind = type(value).__qualname__
    if isinstance(value, np.ndarray | np.generic | float | complex):
        array = np.asarray(value)
        if isinstance(value, np.ndarray):
            arrays.append(value)
        if digits is not None:
            return array.dtype.str, array.shape, _Close(array, digits)
        bits = np.where(array != array, np.nan, array).astype(array.dtype) if array.dtype.kind == "f" else array
        return kind, array.dtype.str, array.shape, repr(array.tolist()) if array.size < 9 else "", bits.tobytes()
    if isinstance(value, dict):
        return kind, [(key, fingerprint(item, arrays, digits)) for key, item in value.items()]
    if isinstance(value, tuple | list):
        return kind, [fingerprint(item, arrays, digits) for item in value]
    if callable(value):
        return "callable"
    return kind, fingerprint(vars(value), arrays, digits) if hasattr(value, "__dict__") else value


class _Close:
    def __init__(self, array, digits):
        self.array, self.tolerance = array, 1e-4 if array.dtype == np.float32 else 10.0**-digits

    def __eq__(self, other):
        return np.allclose(self.array, other.array, rtol=self.tolerance, atol=1e-10)

    def __repr__(self):
        return repr(self.array)


@frozen
class Behaviour:
    result: object
    raised: str | None
    printed: str
    arguments: object
    overlaps: list


def observe(function, args, exact=True):
    result = raised = None
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            result = function(*args)
        except anfer.AnferError:
            raise
        except Exception as error:
            raised = type(error).__name__
    arrays = []
    seen = fingerprint(result, arrays, None if exact else 8), fingerprint(args, arrays)
    overlaps = [(i, j) for i, a in enumerate(arrays) for j, b in enumerate(arrays[:i]) if np.shares_memory(a, b)]
    return Behaviour(seen[0], raised, output.getvalue(), seen[1], overlaps if exact else [])


def behaviours(function, module):
    return [observe(function, args, not hasattr(module, "expected")) for args in inputs(module)]


def truth(path):
    module = load(path)
    found = behaviours(getattr(module, "expected", module.main), module)
    assert getattr(module, "RAISES", False) or not any(each.raised for each in found), found
    return found


@contextlib.contextmanager
def standing_alone(module=None):
    """anfer cannot be imported, and of the module only its classes can."""
    hidden = {name: None for name in sys.modules if name.partition(".")[0] == "anfer"}
    if module is not None:
        hidden[module.__name__] = shell = types.ModuleType(module.__name__)
        vars(shell).update({name: value for name, value in vars(module).items() if isinstance(value, type)})
    saved = {name: sys.modules[name] for name in hidden}
    sys.modules.update(hidden)
    try:
        yield
    finally:
        sys.modules.update(saved)


def defined(source, name="main"):
    namespace = {"__name__": "emitted"}
    with warnings.catch_warnings():
        warnings.simplefilter("error", SyntaxWarning)
        exec(source, namespace)
    return namespace[name]


def judge(path, make, form):
    """`make` is `specialize` or `optimize`. `form` is how its program is run: "call", "source" or "text"."""
    wanted, module = truth(path), load(path)
    program = make(module.main, *inputs(module)[0])
    if form == "source":
        source = program.source
        with standing_alone(module):
            assert behaviours(defined(source), module) == wanted, source
    else:
        assert behaviours(program if form == "call" else anfer.parse_ir(str(program)), module) == wanted
