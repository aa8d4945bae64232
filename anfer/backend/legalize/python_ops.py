"""What Python's own operations do to the partial evaluator's values. `container_ops` and `iteration_ops` have more.

A rule gets the evaluator and the arguments. It gives `NotImplemented` to leave the operation to its decomposition.
"""

import operator
from collections.abc import Callable
from typing import Any

from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.boundary import Fields, Keys
from anfer.backend.legalize.containers import Containers
from anfer.backend.legalize.memory import Bound, Bundle, Choice, Object, View, without
from anfer.ir import core
from anfer.ir.primitive import BY_KEY, Primitive, primitive_for
from anfer.ir.schema import split_keywords
from anfer.ops import array

Rule = Callable[..., Any]
RULES: dict[Primitive, Rule] = {}
_CELL = "cell"


def rule(*ops: Any) -> Callable[[Rule], Rule]:
    """The ops are primitives, their keys, or functions that have one."""

    def attach(function: Rule) -> Rule:
        RULES.update({BY_KEY[op] if isinstance(op, str) else declared(op): function for op in ops})
        return function

    return attach


rule(core.make_tuple)(lambda cx, *items: items)
rule(core.make_list, core.passing_list)(lambda cx, *items: cx.new_list(items))
rule("make_slice")(lambda cx, *bounds: slice(*bounds))
rule(core.depend)(lambda cx, value, after: value)
rule("release")(lambda cx, value: None)
rule(core.closure)(lambda cx, function, *captured: Bundle(function.kind, captured))
rule(core.make_cell)(lambda cx, value: cx.memory.allocate(Bundle(_CELL, (value,))))
rule(core.cell_get)(lambda cx, cell: cx.memory.read(cell).items[0])
rule(core.cell_set)(lambda cx, cell, value: cx.memory.write(cell, Bundle(_CELL, (value,)), cx.writer.span.line))
rule(core.switch)(lambda cx, test, yes, no: cx.branch(cx.truth(test), lambda: yes, lambda: no))
rule(core.partial)(lambda cx, *items, **named: Bundle(Bound(tuple(named)), (*items, *named.values())))


@rule(core.partial_callee, core.receiver)
def _first_part(cx: Containers, bound: Any) -> Any:
    return _made_here(bound).items[0]


def _made_here(bound: Any) -> Any:
    if not isinstance(bound, Bundle):
        raise Unknown("a bound method or a partial that was made outside the program")
    return bound


@rule(core.captured)
def _captured(cx: Containers, closure: Any, index: int) -> Any:
    if not isinstance(closure, Bundle) or index >= len(closure.items):
        raise Unknown("a function whose kind depends on the path")
    return closure.items[index]


@rule(core.is_callee)
def _is_callee(cx: Containers, function: Any, wanted: Any) -> Any:
    if isinstance(function, Bundle) or isinstance(wanted, Bundle):
        return getattr(function, "kind", None) is getattr(wanted, "kind", None)
    return (primitive_for(function) or function) is (primitive_for(wanted) or wanted)


@rule(core.partial_argument)
def _partial_argument(cx: Containers, bound: Any, at: int | str) -> Any:
    positional, named = split_keywords(_made_here(bound).items[1:], bound.kind.keywords)
    return named[at] if isinstance(at, str) else positional[at]


@rule(core.attribute)
def _attribute(cx: Containers, owner: Any, name: str) -> Any:
    """The body of a generator is not typed, and reads a field in this way."""
    match cx.contents(owner):
        case Bundle(Fields(names), items) if name in names:
            return items[names.index(name)]
    return NotImplemented


@rule(array.leave)
def _leave(cx: Containers, *operands: Any) -> Any:
    raise Unknown("a program that is lowered already; lower the one that it was made from")


@rule(core.make_dict)
def _make_dict(cx: Containers, *flat: Any) -> Any:
    if any(isinstance(key, Term | View | Object | Bundle | Choice) for key in flat[::2]):
        raise Unknown("a key that is not a constant")
    entries = dict(zip(flat[::2], flat[1::2]))
    return cx.memory.allocate(Bundle(Keys(tuple(entries)), tuple(entries.values())))


@rule(core.check_bound)
def _check_bound(cx: Containers, value: Any, *name: Any) -> Any:
    cx.require(negated(cx, _is(cx, value, core.UNBOUND)), UnboundLocalError)
    return without(value, core.UNBOUND)


@rule(core.truth, bool)
def _truth(cx: Containers, value: Any) -> Any:
    return NotImplemented if isinstance(value, Term | View) else cx.truth(value)


@rule("operator.not")
def negated(cx: Containers, value: Any) -> Any:
    truth = cx.truth(value)
    return cx.call(operator.xor, truth, True)


@rule("operator.is")
def _is(cx: Containers, a: Any, b: Any) -> Any:
    value, marker = (b, a) if a is None else (a, b)
    if marker is not None and marker is not core.UNBOUND:
        raise Unknown("a test of identity with something other than None")
    if isinstance(value, Choice):
        return next((value.tag == at for at, option in value.options.items() if option is marker), False)
    return value is marker


rule("operator.is_not")(lambda cx, a, b: negated(cx, _is(cx, a, b)))
