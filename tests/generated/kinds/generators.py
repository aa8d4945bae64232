"""Generators that carry values with gradients."""

from tests.generated.grammar import Grammar

_DEFINITIONS = """
def powers(v):
    yield v
    yield np.tanh(v * v)


def running(items):
    total = 0.0
    for item in items:
        total = total * 0.5 + item
        yield total


def both(v, k):
    yield from powers(v)
    if k > 1:
        return
    yield np.sin(v)
"""

GENERATORS = [
    Grammar(
        definitions=_DEFINITIONS,
        smooth={
            "vec": ["sum(powers({vec}))", "next(powers({vec}))", "sum(scaled({vec}, {int} % 3 + 1))"],
            "list": ["list(running({list}[:3]))", "[*both({vec}, {int})]", "[u * 0.5 for u in powers({vec})]"],
        },
        smooth_statements=[
            "{vec!s}, {vec!s} = (np.sin(u) for u in ({vec}, {vec}))",
            "{vec!s}, {vec!s} = powers({vec})",
            "{vec!s}, *_ = running({list}[:3])",
            "for part in both({vec}, {int}):\n    {vec!s} = {same} * 0.5 + part\n    ...",
            "for one, other in zip(powers({vec}), running({mat})):\n    {num!s} += np.tanh(one @ other)",
        ],
    )
]
