"""What the engine keeps about one activation of a function, a finished call, and a whole analysis."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from attrs import Factory, define, frozen

from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import Address, Cells, State, Store
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import Ref, Value
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Graph, Node
from anfer.ir.source import NOWHERE, Span

# Assumptions that an analysis starts with, as `RestartState.refuted` knows them.
NO_TRAPS = "no floating-point error or warning is turned into an exception"
USUAL_DTYPES = "no library has been told to compute in other dtypes than its usual ones"
SMALL_INTEGERS = "an unknown int fits int64"
STEADY_INTEGERS = "no int grows in a loop"  # without it every loop gets a typed body, in which to look for growth


def keywords_stay(callee: Value) -> Hashable:
    """The assumption that nothing takes the dict `keywords` of this function's partials, and so may change it."""
    return "a partial keeps its keywords", getattr(callee, "graph", None) or getattr(callee, "primitive", None)


class PathEnds(Exception):
    """Control does not get past this point."""


class Restart(Exception):
    """An assumption proved wrong. `RestartState` has recorded that, and the analysis begins again."""


class Cause(enum.Enum):
    """What an error depends on. `reachability.py` says which of these count on a path that may be dead."""

    SHAPE = "ranks, sizes or dtypes that do not fit"
    EXTENT = "an array that is empty, or shorter than an index needs"
    CALL = "arguments that the function named in the call does not take"
    NAME = "a global that nothing defines"
    VALUE = "anything else about the operands"


@frozen
class Finding:
    diagnostic: Diagnostic
    exception: type[BaseException] | None
    undecided_depth: int  # undecided branches on the way to it
    cause: Cause = Cause.VALUE
    sizes: tuple[Size, ...] = ()  # those that clash
    lacks_items: bool = False  # an operand is an empty list or array


@frozen
class Elements:
    """What iterating gives."""

    length: Size
    item: Value  # any of them
    at: Callable[[Size], Value]
    listed: bool = False  # they may differ in type, so a loop should take them one by one


@define(eq=False, repr=False)
class Jumps:
    """The `break`s and `continue`s that one iteration of a loop reached."""

    region: Graph | None  # where the iteration is being unrolled, if it is
    breaks: list[State] = Factory(list)
    continues: list[State] = Factory(list)
    nested: bool = False  # some jump was inside a region, and needs a loop to jump in
    latest: Sequence[Node] = ()  # what the last jump carried
    carried: Sequence[Node] | None = None  # set if the iteration ended by a jump directly in `region`


@frozen
class Convergence:
    """The fixed point of one visit of a loop."""

    values: Sequence[Value]
    changes: Cells
    moment: int  # when the visit began
    visits: int  # in a row, without peeling


@define(eq=False, repr=False)
class Frame:
    typed: Graph
    moment: int = 0  # the heap's clock on entry
    caller: Frame | None = None
    operands: Sequence[Node] = ()  # the caller's nodes, to trace a size back to where it came from
    call: Span = NOWHERE
    guarded: bool = False  # inside a `try`, here or in a caller
    foreign: bool = False  # called by unknown code, at an unknown time
    env: dict[Node, Node] = Factory(dict)  # from untyped nodes to typed ones
    narrowed: list[tuple[Node, Node]] = Factory(list)  # what to put back in `env` when a branch ends
    undecided: list[Node] = Factory(list)  # the typed tests and iterables that decide whether control gets here
    counters: set[Node | Value] = Factory(set)  # typed parameters and slots that do take every value of a range
    jumps: Jumps | None = None
    probing: bool = False  # running an iteration that the analysis has already covered
    discarding: int = 0  # enclosing iterations whose typed applications will be thrown away
    fixed_points: dict[Node, Convergence] = Factory(dict)  # of each loop's last visit
    returns: list[State] = Factory(list)
    pauses: list[State] = Factory(list)  # ways out that run no cleanup, because the function is only suspended
    raised: Store | None = None  # covers every store in which guarded code may raise
    noted: tuple[Store, Store] | None = None  # `raised`, and the store last joined into it, which it covers
    findings: list[Finding] = Factory(list)
    reached: int | None = None  # if set, only so many of the findings are certain to be reached
    touched: set[Address] = Factory(set)  # objects and volatile slots, read or written
    address_dependent: bool = False  # it reached an object through a global, so its summary cannot be renamed
    assumes: float = math.inf  # depth of the outermost unfinished recursion that it relies on
    depth: int = 0  # of calls


@define(eq=False, repr=False)
class Outcome:
    """One way out of a call. `changes` covers older objects, and the `allocated` ones that are still reachable."""

    value: Value
    changes: Cells
    allocated: Sequence[Ref]
    path_facts: PathFacts | None
    doomed: bool
    born: Sequence[str] = ()  # the identities that the call made, and that the value or the changes mention


@define(eq=False, repr=False)
class Summary:
    """What a call of one graph does in one context, which is its `key`. `Frame` explains the fields that it shares."""

    typed: Graph
    key: Hashable
    arguments: Sequence[Value]
    inputs: tuple[Ref, ...]  # the objects that the arguments reach
    entry: Store
    moment: int
    undecided_depth: int
    foreign: bool
    depth: int
    widenings: int  # how often a recursion has widened its arguments on the way here
    returned: Outcome | None = None
    raised: Outcome | None = None
    findings: Sequence[Finding] = ()
    read: Cells = Factory(dict)  # other old objects and slots, with what they held on entry
    written: Sequence[int] = ()  # which of the inputs it writes, even if their types stay the same
    address_dependent: bool = False
    assumes: float = math.inf
    running: bool = True
    reentered: bool = False  # a recursive call has used the answer so far
    reentered_elsewhere: bool = False  # and that with other objects than `inputs`
    outgrown: bool = False  # a recursive call came with a store that `entry` did not cover


@define(eq=False, repr=False)
class RestartState:
    """What survives a restart. It only grows, so restarts end."""

    environments: dict[Graph, tuple[Value, ...]] = Factory(dict)  # of closures that nest without bound
    refuted: set[Hashable] = Factory(set)
    made: dict[Hashable, Any] = Factory(dict)  # generated graphs and the like, which assumptions may name
