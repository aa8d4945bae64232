"""What the transform leaves to the language, whose ops and conventions it does not know."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from attrs import frozen

from anfer.analysis.lattice.values import Value
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.writer import Writer
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.primitive import Primitive

Path = tuple[Hashable, ...]  # the keys that lead to a part of a nest


@frozen
class GradientHooks:
    """In the order of their use. `anfer.ops.language` gives them, and each function has its own description."""

    restated: Callable[[Writer, Apply], Node | None]  # the application, in ops that have gradient rules
    is_fixed: Callable[[Value], bool]  # whether the structure of a nest is known
    numbers_in: Callable[[Writer, Node], Iterable[tuple[Path, Node]]]  # fetches the leaves of such a nest
    is_basic: Callable[[Node], bool]  # whether this index certainly gives a view, or one element
    resolve_arithmetic: Callable[[Activity], bool]  # unknown code that a check at run time makes known
    check_application: Callable[[Activity, Apply], None]  # refuses a gradient through code that is not followed
    check_encodings: Callable[[Activity], None]  # and one through text, bits or files
    unbroadcast: Callable[[Writer, Primitive, Node, Node, Sequence[Any]], Node]
    assembled: Callable[[Writer, Node, Value, Sequence[Node]], Node]  # a nest like another, from its leaves
    silenced: Callable[[Writer, int, Sequence[Node], Apply | None, Sequence[Graph]], Sequence[Node]]  # from traps
    entry_for: Callable[..., Graph]  # picks the version for arguments that are apart, or for shared ones
