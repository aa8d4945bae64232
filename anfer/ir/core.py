"""The primitives that every language shares. `anfer.analysis` gives them their rules."""

import enum
import functools
import operator
from collections.abc import Callable
from typing import Any

from anfer.ir.primitive import EVERY, HOLDS, METADATA, OPAQUE, PURE, VIEW, WORLD, Effects, Primitive, never, register
from anfer.ir.traits import Trait


class Marker(enum.Enum):
    UNBOUND = "what a variable or a cell holds before it is assigned"
    UNNAMED = "a constant that has a type, but neither a real value nor a name to import it by"


UNBOUND, UNNAMED = Marker.UNBOUND, Marker.UNNAMED
_PART, _EITHER = Effects(reads=False, aliases=(0,)), Effects(aliases=(1, 2))
_WHOLE: dict[str, Any] = {"raises": never, "splits": ()}  # it cannot fail, and takes a union as one value
_STORES = Effects(writes=(0,), aliases=(0, 2))
_MOVES, _LOADS = {Trait.MOVES}, {Trait.MOVES, Trait.LOADS}
_DISPLAY, _IDENTITY, _ITEM = {Trait.MOVES, Trait.DISPLAY}, {Trait.IDENTITY}, _LOADS | {Trait.SUBSCRIPT}


def _core(name: str, run: Callable[..., Any] | None = None, **fields: Any) -> Primitive:
    return register(Primitive(name, name, run, **fields))


def _tuple_setitem(items: tuple[Any, ...], index: int, value: Any) -> tuple[Any, ...]:
    changed = list(items)
    changed[index] = value
    return tuple(changed)


def _call_method(owner: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(owner, name)(*args, **kwargs)


# Exits. One ends each graph. `break` and `continue` give the innermost loop all its carried values.
yield_ = _core("yield")  # (*results): leaves a region for the application that owns it
return_ = _core("return")  # (value)
break_ = _core("break")
continue_ = _core("continue")
raise_ = _core("raise")  # (), (exception) or (exception, cause)
unreachable = _core("unreachable")  # what precedes it never completes
EXITS = frozenset({yield_, return_, break_, continue_, raise_, unreachable})

# Structured applications, written (operands)[regions]. Their effects are those of their regions.
cond = _core("cond")  # (test)[then, otherwise]; the test is any value that has a truth
loop = _core("loop")  # (*carried)[body(*carried)]; its results come from `break`
for_each = _core("for_each")  # (iterable, *carried)[body(item, *carried)]; also ends when the items do
# The next three have no results: a value that outlives their first region travels in a cell.
try_ = _core("try")  # (*exception classes)[body, *handlers(exception)]
finally_ = _core("finally")  # ()[body, cleanup]
with_ = _core("with")  # (manager)[body(entered value)]

# Functions. In typed graphs a call of a constant graph is direct: one positional operand for each parameter.
call = _core("call", operator.call, effects=OPAQUE, splits=())  # (callee, *args)
closure = _core("closure", effects=HOLDS, traits=_MOVES, **_WHOLE)  # (graph, *captured)
captured = _core("captured", effects=_PART, raises=never, traits=_LOADS)  # (closure, index)
partial = register(_core("partial", functools.partial, effects=HOLDS, traits=_MOVES, **_WHOLE), functools.partial)
partial_callee = _core("partial_callee", lambda bound: bound.func, effects=_PART, raises=never, traits=_MOVES)
partial_argument = _core(  # (partial, position or keyword)
    "partial_argument",
    lambda bound, at: bound.keywords[at] if isinstance(at, str) else bound.args[at],
    effects=_PART,
    raises=never,
    traits=_MOVES,
)
# That of a bound method.
receiver = _core("receiver", lambda method: method.__self__, effects=_PART, raises=never, traits=_MOVES)
# (value, *tag): whether it is that function or a closure of it, or as `analysis.calls.dispatch` says for longer tags.
is_callee = _core("is_callee", effects=METADATA, **_WHOLE)
J = _core("J", effects=HOLDS, traits=_MOVES, **_WHOLE)  # J(f)(*args) is (f(*args), backward function)
primal = _core("primal", effects=_PART, raises=never, traits=_MOVES)  # (J(f)) is f

# A call of something that is not a function value. The language elaborates it, so it does not appear in graphs.
call_object = _core("ask_call")

# Values.
make_tuple = _core("make_tuple", lambda *items: items, effects=HOLDS, traits=_DISPLAY, **_WHOLE)
tuple_getitem = _core("tuple_getitem", operator.getitem, effects=_PART, traits=_ITEM, splits=(0, 1))
tuple_setitem = _core("tuple_setitem", _tuple_setitem, effects=HOLDS, traits=_MOVES, splits=(0, 1))
make_list = _core("make_list", lambda *items: list(items), effects=HOLDS, traits=_DISPLAY, **_WHOLE)
# A list that its only user reads and forgets, so that the analysis need not give it an identity.
passing_list = register(Primitive("make_list", "passing_list", make_list.run, effects=HOLDS, traits=_DISPLAY, **_WHOLE))
# (key, value, ...)
make_dict = _core("make_dict", lambda *flat: dict(zip(flat[::2], flat[1::2])), effects=HOLDS, traits=_MOVES, splits=())
# The language gives these two their rules.
truth = _core("truth", bool)
make_iterator = _core("iter", iter, effects=OPAQUE, traits={Trait.CONTAINER, Trait.LAZY})
depend = _core("depend", lambda value, after: value, effects=_PART, traits=_IDENTITY, **_WHOLE)
switch = _core("switch", lambda test, yes, no: yes if test else no, effects=_EITHER, traits=_MOVES, splits=())
# Its operand has a narrower type here, so it must not move up.
assume = _core("assume", lambda value: value, effects=_PART, traits=_IDENTITY, **_WHOLE)
# (value, name[, it is captured]): raises on UNBOUND.
check_bound = _core("check_bound", effects=_PART, traits=_IDENTITY, splits=())

# Members of objects: (owner, name, ...), where the name is a constant. Their rules are the language's.
attribute = _core("attribute", getattr, effects=VIEW)
method = _core("method", _call_method, effects=OPAQUE)  # (owner, name, *args)
set_attribute = register(Primitive("setattr", "set_attribute", setattr, effects=OPAQUE))  # (owner, name, value)
delete_attribute = register(Primitive("delattr", "delete_attribute", delattr, effects=OPAQUE))
# The same, where the member is certainly a stored field of an instance.
_FIELD: dict[str, Any] = {"inert": True, "raises": never}
field = register(Primitive("getattr", "field", getattr, effects=VIEW, traits={Trait.CONTAINER, Trait.LOADS}, **_FIELD))
set_field = register(Primitive("setattr", "set_field", setattr, effects=_STORES, traits={Trait.CONTAINER}, **_FIELD))
# (owner, name): stands before the arguments of a `method`, if computing them may change what the name finds.
look_up = _core("look_up", effects=PURE, **_WHOLE)
MEMBER_OPS = frozenset({attribute, method, set_attribute, delete_attribute, field, set_field})

# Variables that are not in SSA form. A global is a constant `Slot`. The cell or the slot is the first operand.
make_cell = _core("make_cell", effects=HOLDS, traits=_MOVES, **_WHOLE)  # (initial value)
cell_get = _core("cell_get", effects=VIEW, inert=True, raises=never, traits=_LOADS)  # may give UNBOUND
cell_set = _core("cell_set", effects=Effects(writes=(0,), aliases=EVERY), inert=True, raises=never, traits=_MOVES)
load_global = _core("load_global", effects=WORLD, traits=_MOVES)
store_global = _core("store_global", effects=WORLD, inert=True, raises=never, traits=_MOVES)
