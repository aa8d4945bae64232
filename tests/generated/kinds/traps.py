"""Floating-point faults that raise, since the function or its caller asked for that."""

from tests.generated.grammar import Grammar

_DEFINITIONS = """
import warnings


@contextlib.contextmanager
def strict_warnings():
    with warnings.catch_warnings(), np.errstate(all="warn"):
        warnings.simplefilter("error")
        yield


@np.errstate(all="raise")
def strict_ratio(a, b):
    return a / b
"""

# Each is unused, or does not depend on its loop, so an optimizer would like to drop it or to move it.
_RISKS = [
    "{vec} / n",
    "np.log({vec} * 0 + n)",
    "np.sqrt(np.float64(n - 2))",
    "np.exp(np.full(2, 300.0) * n)",
    "np.float64(1.0) / 0.0",
    "np.arange(3) // n",
    "for _ in range(n): {vec!s} = np.tanh({same} + x / n)",
    "if n: {num!s} = np.tanh(np.float64(s) / n)",
]
_CAUGHT = "except (FloatingPointError, RuntimeWarning):\n    {num!s} += 1\n    ..."

# Statements in which RISK raises, by the function's own doing.
_OWN = [
    "try:\n    with np.errstate(all='raise'):\n        ...\n        RISK\n" + _CAUGHT,
    "with np.errstate(divide='raise', invalid='raise'):\n    RISK\n    ...",
    "try:\n    with strict_warnings():\n        RISK\n        ...\n" + _CAUGHT,
    "saved = np.seterr(all='raise')\ntry:\n    RISK\n" + _CAUGHT + "\nfinally:\n    np.seterr(all='ignore')",
    "np.seterr(all='warn'); warnings.simplefilter('error')\ntry:\n    RISK\n" + _CAUGHT,
    "try:\n    strict_ratio({vec}, n)\n" + _CAUGHT,
]
_INHERITED = ["RISK", "try:\n    RISK\n    ...\n" + _CAUGHT, "with np.errstate(all='ignore'):\n    RISK"]
_CALLERS = ["np.errstate(all='raise')", "np.errstate(all='ignore' if flag else 'raise')", "strict_warnings()"]


def _grammar(statements, context=""):
    filled = [statement.replace("RISK", risk) for statement in statements for risk in _RISKS]
    return Grammar(definitions=_DEFINITIONS, rough_statements=filled, context=context)


TRAPS = [*(_grammar([own]) for own in _OWN), *(_grammar(_INHERITED, caller) for caller in _CALLERS)]
