"""The namespace through which a function's global names resolve. `live` and `static` provide it."""

import ast
from types import ModuleType
from typing import Any

from attrs import define, field

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.ir.graph import Constant, Graph, Node
from anfer.ops.python.library import MISSING, fixed_attribute


@define(eq=False, repr=False)
class Module(Namespace):
    # What `fixed`, `variable` and `member` have given so far.
    meanings: dict[str | tuple[ModuleType, str], Constant] = field(factory=dict, kw_only=True)

    @property
    def takes_stand_ins(self) -> bool:
        """Whether its code is only checked, and no program will be written from it."""
        return False

    def annotation_globals(self) -> dict[str, Any] | None:
        """The real globals of its functions' annotations, if there are such."""
        return None

    def variable(self, name: str) -> Slot:
        """The slot that a name means in code of this module."""
        return self.slot(name)

    def fixed(self, name: str) -> Any:
        """The library module or builtin that the name means for good, or `MISSING`. Lowering resolves these."""
        return MISSING

    def member(self, library: ModuleType, name: str) -> Any:
        """What an attribute of a library's module means for good, or `MISSING`."""
        return fixed_attribute(library, name)

    def import_module(self, context: RuleContext, name: str, level: int) -> Step[Node] | Node:
        """The module that `from ..name import` means here."""
        raise NotImplementedError

    def runs_unseen(self, call: ast.Call) -> bool | None:
        """If the call runs the user's code without being given it, whether that code can reach `__main__`."""
        return None

    def defines(self, graph: Graph, node: ast.AST) -> None:
        """Told of each function that code of this module defines, when the definition is lowered."""
