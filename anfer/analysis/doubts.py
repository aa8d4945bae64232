"""Which errors to believe, in a branch that the analysis could not decide.

`if loss < best:` may well go either way. But `if sparse.issparse(x):` asks unknown code what kind of value `x` is, and
the branch may be there for another kind than the one it has here. Such a test is called opaque.
"""

from anfer.analysis.frames import Finding
from anfer.analysis.values import ANY, members
from anfer.ir.graph import Apply, Node, Result

OPAQUE = 2**20  # the doubt of an opaque test, which no number of others adds up to
_ABOUT_SHAPES = frozenset({"shape", "broadcast", "axis", "cast"})
_DEPTH = 4


def asks_unknown_code(test: Node, depth: int = _DEPTH) -> bool:
    if test.type is not None and ANY in members(test.type):
        return True
    sources: list[Node] = []
    if type(test) is Result:  # of `and`, `or` or a chain of comparisons
        position, owner = test.owner.results.index(test), test.owner
        given = [region.exit.args for region in owner.regions if len(region.exit.args) == len(owner.results)]
        sources = [*owner.args, *(args[position] for args in given)]
    elif type(test) is Apply and test.primitive.name != "call":
        sources = test.args
    return depth > 0 and any(asks_unknown_code(source, depth - 1) for source in sources)


def is_about_shapes(finding: Finding) -> bool:
    found = finding.diagnostic
    return found.code in _ABOUT_SHAPES or (found.code == "index" and "axis" in found.message)
