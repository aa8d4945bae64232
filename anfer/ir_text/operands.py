"""Checking that each application in text IR has the operands that its primitive takes.

The passes and the back end take these for granted, since the engine writes no others.
"""

import re

from anfer.analysis.effects import effects_of, may_raise
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import NEVER, Const, Items
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.rules import misfit
from anfer.ir import core, spelling
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ops.python.protocols.generators import open_generator

# Regular expressions with a letter for each operand, as `_letter` gives it. `v` is any letter but `g`.
_OPERANDS: dict[Primitive | str, str] = {
    **dict.fromkeys((core.truth, core.make_iterator, core.make_cell, core.cell_get, core.primal), "v"),
    **dict.fromkeys((core.cell_set, "getitem", "delitem"), "vv"),
    **dict.fromkeys((core.attribute, core.field, "delete_attribute"), "vs"),
    **dict.fromkeys((core.call, core.partial, core.J, "call", "call_spread", "define_class"), "v+"),
    **dict.fromkeys(("setitem", "slice"), "vvv"),
    **dict.fromkeys(("new_object", "release"), "v"),
    **dict.fromkeys(("close_generator", "yield", "yield_from"), ".v"),
    core.method: "vsv*",
    **dict.fromkeys(("set_attribute", "store_field"), "vsv"),
    core.raise_: "v{0,2}",
    core.make_dict: "(vv)*",
    core.captured: "vn",
    core.partial_argument: "v[ns]",
    core.is_callee: "v{2,4}",
    core.check_bound: "vsv?",
    core.load_global: "p",
    core.store_global: "pv",
    "open_generator": "",
    "unpack": "vnn?",
    "format": "vsv",
    "import": "vsn",
    "import_name": "v{5}",
    "import_all": "vv",
}
_CORE = frozenset(each for each in vars(core).values() if type(each) is Primitive)
_NAMING = frozenset({core.call, core.partial, core.method, "call"})  # the forms that take keywords
_MARKS = {"list_spread": ("", "*"), "dict_spread": ("", "**")}


def check_operands(function: Graph) -> None:
    for node in function.walk():
        if not (_has_right_operands(node) and _has_right_keywords(node) and _has_known_effects(node)):
            given = ", ".join([*["_"] * len(node.operands), *(f"{k}=_" for k in node.keywords)])
            raise refusal(
                "ir", f"in {function.name}: {node.primitive.key} cannot take the operands ({given})", node.span
            )


def _form(primitive: Primitive) -> Primitive | str:
    return primitive.spelling.form if type(primitive.spelling) is spelling.Syntax else primitive


def _letter(operand: Node) -> str:
    """The state of a `g`enerator, the `p`lace of a global, a known `n`umber or `s`tring, or anything else."""
    if type(operand) is Apply and operand.primitive is open_generator:
        return "g"
    if type(operand) is Constant and (type(operand.value) is Slot or operand.value is core.UNNAMED):
        return "p"
    known = operand.type.value if type(operand.type) is Const else None
    return "s" if type(known) is str else "n" if type(known) is int and known >= 0 else "x"


def _has_right_operands(node: Apply) -> bool:
    pattern = _OPERANDS.get(_form(node.primitive))
    if not re.fullmatch(("v*" if pattern is None else pattern).replace("v", "[^g]"), "".join(map(_letter, node.args))):
        return False
    if node.primitive is core.make_tuple and type(node.type) is Items and len(node.type.items) != len(node.args):
        return False
    if _form(node.primitive) == "format" and node.args[1].known_value not in ("", "a", "r", "s"):
        return False
    count = len(node.operands)
    if (type(node.primitive.spelling) is spelling.Method and not count) or (
        node.primitive is core.method and count < 2
    ):
        return False
    if pattern is not None or _form(node.primitive) in _MARKS:
        return True
    # A call that does not fit is a program's own error, but `a + b` and its like cannot even be written.
    may_misfit = _is_a_call(node.primitive) and (node.unresolved or node.type is NEVER)
    return may_misfit or _binds(node.primitive, count, node.keywords)


def _is_a_call(primitive: Primitive) -> bool:
    is_syntax = type(primitive.spelling) in (spelling.Operator, spelling.Attribute, spelling.Syntax)
    return not (is_syntax or primitive in _CORE)


@remembered
def _binds(primitive: Primitive, count: int, keywords: tuple[str, ...]) -> bool:
    """A compiled function may take more than its signature tells, so its rule's signature counts too."""
    takers = [(primitive.run, count)]
    if _is_a_call(primitive):
        takers += [(primitive.abstract_eval, count), (primitive.stateful_eval, count + 1)]
    return (
        any(misfit(taker, [None] * n, dict.fromkeys(keywords)) is None for taker, n in takers if taker)
        or not primitive.run
    )


def _has_right_keywords(node: Apply) -> bool:
    form, marks = _form(node.primitive), node.keywords
    if form in _MARKS:
        pairs = form == "list_spread" or re.fullmatch(r"(,,|\*\*,)*", "".join(f"{mark}," for mark in marks))
        return len(marks) == len(node.args) and set(marks) <= set(_MARKS[str(form)]) and bool(pairs)
    if form == "call_spread":
        return len(marks) == len(node.args) - 1 and not re.search(r"\w,(.*,)?,|\*\*,(.*,)?\*?,", ",".join([*marks, ""]))
    if form in _NAMING:
        return len(set(marks)) == len(marks) < len(node.args)
    return not marks or (_is_a_call(node.primitive) and len(set(marks)) == len(marks))


def _has_known_effects(node: Apply) -> bool:
    """Not every function tells its signature, but what its primitive declares picks out the operands that it needs."""
    if node.regions or node.primitive in core.EXITS:
        return True
    try:
        effects_of(node), may_raise(node)
    except (IndexError, ValueError, Fault, Unknown):
        return False
    return True
