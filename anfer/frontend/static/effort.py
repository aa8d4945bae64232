"""How much work `check` spends: an amount in proportion to the code that it has reached, and more where arrays are.

Peeled loops, contexts and the members of unions multiply, so a few lines can take any number of steps. Here each step
is paid for by an application that was met for the first time. With nothing left the engine is *hurried*: it stops
multiplying, and loses precision in the code that it is repeating. The next new code gets its full share again.
"""

from collections import Counter
from collections.abc import Callable, Hashable

from attrs import Factory, define

from anfer import limits
from anfer.analysis.lattice.values import Shaped
from anfer.ir import core
from anfer.ir.graph import Apply, Graph
from anfer.ir.source import Source, Span

_CELLS_PER_STEP = 100  # copying and joining a store of this size doubles the time of a step


@define(eq=False, repr=False)
class Effort:
    share: int  # the steps that a new application earns
    is_distant: Callable[[Source], bool]  # such code earns little, since its own check looks closer
    credit: int = 0
    nodes: list[Apply] = Factory(list)  # the engine adds each typed application, and they are looked at only if need be
    _steps: int = 0  # of the engine, when it last asked
    _granted: int = 0  # steps that cost no credit
    _grants: Counter[Span] = Factory(Counter)
    _shares: Counter[Span] = Factory(Counter)
    _typings: set[Hashable] = Factory(set)

    def begin(self, function: Graph, steps: int) -> None:
        """The engine turns to a function that nothing calls, and counts on from these steps."""
        self._steps = steps
        self.credit += self.share * len(function.body)

    def grant(self, span: Span, steps: int) -> None:
        """The work on a model grows with its layers, and not with its code. Each place gets only so many grants."""
        self._grants[span] += 1
        self._granted += steps * (self._grants[span] <= limits.GRANTS)

    def is_spent(self, steps: int, cells: int) -> bool:
        """The engine has taken so many steps, and its store is so large. A debt is not passed on to later code."""
        free = min(self._granted, max(steps - self._steps, 0))
        self.credit -= (steps - self._steps - free) * (1 + cells // _CELLS_PER_STEP)
        self._steps, self._granted = steps, self._granted - free
        if self.credit <= 0:
            self.credit = sum(map(self._earnings, self.nodes))
            self.nodes.clear()
        return not self.credit

    def _earnings(self, node: Apply) -> int:
        """An operation on arrays counts as new for each typing, up to a limit."""
        shares = self._shares[node.span]
        if _calls_description(node) and (node.span, core.call) not in self._typings:
            self._typings.add((node.span, core.call))
            return limits.STEPS_PER_DESCRIBED_CALL
        if not (isinstance(node.type, Shaped) or (node.args and isinstance(node.args[0].type, Shaped))):
            self._shares[node.span] = shares or 1
            if shares:
                return 0
            return limits.STEPS_PER_DISTANT_APPLICATION if self.is_distant(node.span.source) else self.share
        typing = node.span, node.type, *[arg.type for arg in node.args if isinstance(arg.type, Shaped)]
        if shares >= limits.ARRAY_TYPINGS or typing in self._typings:
            return 0
        self._shares[node.span] += 1
        self._typings.add(typing)
        return limits.STEPS_PER_APPLICATION


def _calls_description(node: Apply) -> bool:
    """A description's code is not new at each of the user's calls, but each call has work for it."""
    callee = getattr(node.args[0], "value", None) if node.primitive is core.call else None
    return isinstance(callee, Graph) and callee.span.source.is_description and not node.span.source.is_description
