"""Operands that change what a NumPy function returns."""

from tests.generated.grammar import Grammar

_DEFINITIONS = """
class Tagged(np.ndarray):
    pass


class Duck(np.lib.mixins.NDArrayOperatorsMixin):
    def __array_function__(self, function, types, args, kwargs):
        return self

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        return self
"""

# An `odd` is like a matrix of M by N, but is no plain array.
_ODD = ["np.ma.masked_less(m, 0)", "m.copy().view(np.matrix)", "m.copy().view(Tagged)", "Duck()"]
_KEEPING = [
    "np.tanh({odd})", "({odd} + {vec})", "({mat} - {odd})", "np.concatenate([{odd}, {mat}])", "np.roll({odd}, 1)",
    "np.clip({odd}, -1, 1)", "np.transpose(np.transpose({odd}))", "np.cumsum({odd}, axis=0)", "np.zeros_like({odd})",
    "np.where({mat} > 0, {odd}, 0.0)", "np.vstack([{mat}, {odd}])", "np.sum({odd}, axis=0)", "np.ravel({odd})",
    "np.dot({odd}, np.eye(4))", "np.copy({odd}, subok=True)", "np.sort({odd})",
]  # fmt: skip
_QUESTIONS = [
    "type(@) is np.ndarray", "isinstance(@, np.ma.MaskedArray | np.matrix | Tagged)", "isinstance(@, np.ndarray)",
    "hasattr(@, 'mask')", "getattr(np.sum(@, axis=0), 'ndim', 0) == 1",
]  # fmt: skip
_ASKED = [question.replace("@", operand) for question in _QUESTIONS for operand in _KEEPING]


def _with_odd(first, **more):
    return Grammar(
        definitions=_DEFINITIONS,
        start={"odd": [first]},
        rough={"odd": [*_KEEPING[:3], "({odd} if {bool} else {mat})"], "bool": _ASKED},
        rough_statements=[f"print({question})" for question in _ASKED],
        **more,
    )


SUBCLASSES = [*(_with_odd(odd) for odd in _ODD), *(_with_odd("given", arguments={"given": odd}) for odd in _ODD)]


def _with_big(first, **more):
    arrays = ["np.array([{big}])", "np.asarray({big})", "np.array([{int}, {big}])", "np.full(2, {big})"]
    return Grammar(
        start={"big": [first]},
        rough={
            "big": ["({big} + {int})", "(-{big})", "({big} // 2)", "(1 << 21 * n)", "({big} if {bool} else {int})"],
            "int": ["{big} % 5", "({big}).bit_length() % 4"],
            "bool": [f"{array}.dtype == np.int64" for array in arrays],
            "thing": ["np.array([{big} % 2**64])"],
        },
        rough_statements=[
            *(f"print({array}.dtype.kind)" for array in arrays),
            "try:\n    np.arange(3) + {big}\nexcept OverflowError:\n    {num!s} += 1\n    ...",
            "{vec!s} = np.tanh({vec} * {big})",
        ],
        **more,
    )


HUGE_INTS = [
    *(_with_big(big) for big in ("2**63", "2**62 * n", "10 ** (7 * n)")),
    _with_big("huge", arguments={"huge": "2**62 * n"}),
]
