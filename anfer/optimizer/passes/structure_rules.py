"""Rules that take apart tuples, closures and partials where they were built."""

from typing import Any

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.functions import Partial
from anfer.analysis.lattice.values import Items, Value, size_of
from anfer.ir import core
from anfer.ir.core import J, assume, captured, closure, depend, make_tuple, switch, tuple_getitem, tuple_setitem
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.regions import without_assumptions
from anfer.ir.schema import positional_count
from anfer.optimizer.dataflow.mod_ref import binds_method
from anfer.optimizer.rewriting.rules import Identity, Match
from anfer.optimizer.rewriting.vocabulary import constant, var, with_extras


def slot(sequence: Node, index: Node) -> int | None:
    """The position that an inferred index selects, counted from 0. None if it is unknown or out of range."""
    return _slot(sequence.type, index.type)


@remembered
def _slot(value: Value, index: Value) -> int | None:
    at = size_of(index)
    length = len(value.items) if type(value) is Items else getattr(value, "length", None)
    return at % length if isinstance(at, int) and isinstance(length, int) and -length <= at < length else None


def item_of_made(match: Match) -> Node | None:
    at = slot(match.root.args[0], match["i"])
    return None if at is None else match["items"][at]


def _set_in_made(match: Match, items: Any, value: Any) -> Any:
    at = slot(match.root.args[0], match["i"])
    return None if at is None else (*items[:at], value, *items[at + 1 :])


def _item_of_set(match: Match, t: Any, j: Any) -> Any:
    written, read = slot(match["t"], match["i"]), slot(match["t"], match["j"])
    if written is None or read is None:
        return None
    return match["value"] if written == read else _as_node(match, tuple_getitem(t, j))


def _as_node(match: Match, value: Any) -> Any:
    """An item that is known to be None must not be taken for declining."""
    return Constant(None, match.type) if value is None else value


def _argument_of_partial(match: Match, at: int | str) -> Node | None:
    """A partial of a partial is one flat object, whose arguments come from both."""
    made = without_assumptions(match.root.args[0])
    while type(made) is Apply and made.primitive is core.partial and type(made.type) is Partial:
        callee, *args = made.operands
        inner = callee.type
        earlier = positional_count(inner.args, inner.keywords) if type(inner) is Partial and not inner.method else 0
        if isinstance(at, str) and at in made.keywords:
            return made.attributes[at]
        if isinstance(at, int) and at >= earlier:
            return args[at - earlier]
        made = without_assumptions(callee)
    return None


def _callee_of_partial(match: Match, f: Any) -> Any:
    if type(match.root.args[0].type) is not Partial:
        return None
    inner = match["f"].type
    return core.partial_callee(f) if type(inner) is Partial and not inner.method else match["f"]


def _receiver_of_bound(match: Match) -> Node | None:
    made = without_assumptions(match["method"])
    return made.args[0] if type(made) is Apply and binds_method(made) else None


def _keeps_type(match: Match) -> bool:
    return match.type is match["x"].type


RULES = [
    Identity(lambda i, *items: tuple_getitem(make_tuple(*items), i), item_of_made, name="item of make_tuple"),
    Identity(
        lambda i, value, *items: tuple_setitem(make_tuple(*items), i, value), _set_in_made, name="set in make_tuple"
    ),
    Identity(lambda t, i, value, j: tuple_getitem(tuple_setitem(t, i, value), j), _item_of_set, name="item of a set"),
    Identity(
        lambda t, after, i: tuple_getitem(depend(t, after), i),
        lambda t, after, i, match: _as_node(match, depend(tuple_getitem(t, i), after)),
        name="item of depend",
    ),
    # The order of a graph's body already keeps the effects of `after` in their place.
    Identity(lambda x, after: depend(x, after), lambda match: match["x"], name="depend"),
    Identity(
        lambda f, i, *values: captured(closure(f, *values), i),
        # A branch that `is_callee` rules out may ask for what another closure would have captured.
        lambda match: match["values"][match["i"].value] if match["i"].value < len(match["values"]) else None,
        name="captured",
    ),
    Identity(
        lambda f, at: core.partial_argument(with_extras(core.partial(f)), at),
        _argument_of_partial,
        name="argument of partial",
    ),
    Identity(lambda f: core.partial_callee(with_extras(core.partial(f))), _callee_of_partial, name="callee of partial"),
    Identity(lambda method: core.receiver(method), _receiver_of_bound, name="receiver"),
    Identity(lambda f: core.primal(J(f)), lambda match: match["f"], name="primal of J"),
    Identity(
        lambda yes, no: switch(var("test", constant()), yes, no),
        lambda match, test: match["yes" if test else "no"],
        name="decided switch",
    ),
    Identity(lambda x: assume(x), lambda match: match["x"], _keeps_type, name="idle assume"),
]
