"""A model's input of unknown rank, tried at each rank.

A convolution takes a batch or a single picture, so its result is a union, and `x.view(x.size(0), -1)` of a union says
little. At one rank it is exact. If every rank fails, the model fails for every input.
"""

from collections.abc import Callable, Sequence

from anfer.analysis.frames import Frame
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import Tensor, Union, Value, is_presumed_tensor
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, functions
from anfer.ir.traits import Trait

_RANKS = (4, 3, 5, 2, 1, 0, 6, 7)  # the likeliest first, since one that passes ends the search
_TAKE_ITEMS = frozenset({"getitem", "__getitem__", "unpack", core.for_each.name})


def errors_at_every_rank(
    unranked: Frame, input: Value, run: Callable[[Value], tuple[Frame, Sequence[Diagnostic]] | None]
) -> Sequence[Diagnostic]:
    """Those of the rank that gets furthest. `unranked` is the run on the input as it is, which found none."""
    if type(input) is not Tensor or not is_presumed_tensor(input):
        return ()
    nodes = _applications(unranked)
    # If its items are taken, it may be a list of tensors that differ in rank.
    may_be_list = any(n.primitive.name in _TAKE_ITEMS and is_presumed_tensor(n.args[0].type) for n in nodes)
    if may_be_list or not any(Trait.DIALECT in n.primitive.traits and type(n.type) is Union for n in nodes):
        return ()
    failures = []
    for rank in _RANKS:
        if not (failure := run(input.with_shape((UNKNOWN,) * rank))) or not failure[1]:
            return ()
        failures.append(failure)
    return max(failures, key=lambda each: sum(_has_rank(node.type) for node in _applications(each[0])))[1]


def _applications(frame: Frame) -> list[Apply]:
    return [node for graph in functions(frame.typed) for node in graph.walk()]


def _has_rank(value: Value) -> bool:
    return type(value) is Tensor and value.shape is not None
