"""What code that the analysis could not follow may do to a gradient."""

from anfer.ir import core
from anfer.ir.graph import Apply
from anfer.ir.language import OPS
from anfer.ir.traits import Trait

_QUIET_MANAGERS = frozenset({"errstate", "printoptions", "catch_warnings", "nullcontext", "TextIOWrapper"})


def may_swallow(statement: Apply) -> bool:
    manager = statement.args[0]
    made_by = manager.args[0] if type(manager) is Apply and manager.primitive is core.call else None
    kind = getattr(manager.type, "kind", None) or getattr(made_by, "value", None)
    return getattr(kind, "__name__", None) not in _QUIET_MANAGERS


def changes_operand(node: Apply) -> bool:
    op = node.primitive
    return op is OPS.setitem or Trait.IN_PLACE in op.traits or op is core.set_attribute or node.member == "resize"
