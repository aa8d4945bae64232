"""Rules for the operations on lists, tuples and dicts."""

import operator
from functools import partial
from typing import Any

from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.boundary import Keys
from anfer.backend.legalize.containers import Containers, DictView, is_container
from anfer.backend.legalize.iteration_ops import exists, ranged
from anfer.backend.legalize.joins import leaf_types
from anfer.backend.legalize.memory import Bundle, Columns, Object, View
from anfer.backend.legalize.python_ops import negated, rule
from anfer.ir import core
from anfer.ir.primitive import BY_KEY
from anfer.ops.array.declaring import as_tensor
from anfer.ops.originals import np


@rule(len, "container_len")
def _len(cx: Containers, items: Any) -> Any:
    return cx.elements(items).count if is_container(items) else NotImplemented


@rule(operator.getitem, "list_getitem", "sequence_slice", core.tuple_getitem)
def _item(cx: Containers, items: Any, index: Any) -> Any:
    if not is_container(items):
        return NotImplemented
    if (listed := _as_columns(cx, items, index)) is None:
        return cx.run(declared(operator.getitem), [items, index], ())
    if not isinstance(index, slice):
        return cx.item(listed, index)
    if not isinstance(items, Object):
        raise Unknown("a slice of a tuple whose bounds are not constants")
    return cx.mapped(cx.call(operator.getitem, cx.call(np.arange, listed.length), index), partial(cx.item, listed))


def _as_columns(cx: Containers, items: Any, index: Any) -> Columns | None:
    """None if constants decide which items the index names."""
    contents = cx.contents(items)
    listed = Bundle(list, contents) if isinstance(contents, tuple) else contents
    bounds = (index.start, index.stop, index.step) if isinstance(index, slice) else (index,)
    varies = any(isinstance(each, Term) for each in bounds) and getattr(listed, "kind", None) is list
    return cx.as_columns(listed) if varies or isinstance(listed, Columns) else None


@rule(operator.setitem, "list_setitem")
def _set_item(cx: Containers, items: Any, index: Any, value: Any) -> Any:
    if not isinstance(items, Object):
        return NotImplemented
    if (listed := _as_columns(cx, items, index)) is None:
        return cx.run(
            BY_KEY["list_setitem"],
            [items, index, tuple(cx.collected(value)) if isinstance(index, slice) else value],
            (),
        )
    if isinstance(index, slice):
        raise Unknown("a store to a slice of a list whose length is not a constant")
    return cx.memory.write(items, cx.appended(listed, value, index), cx.writer.span.line)


@rule("list.pop")
def _pop(cx: Containers, items: Object, *index: Any) -> Any:
    if index or not isinstance(cx.contents(items), Columns):
        return NotImplemented
    last = _item(cx, items, -1)
    cx.memory.write(items, cx.contents(_item(cx, items, slice(-1))), cx.writer.span.line)
    return last


for _name in ("get", "pop", "setdefault"):
    rule(f"dict.{_name}")(lambda cx, *values, op=BY_KEY[f"dict.{_name}"]: cx.run(op, values, ()))
for _name, _view in {
    "keys": DictView(lambda key, value: key),
    "values": DictView(lambda key, value: value),
    "items": DictView(lambda key, value: (key, value)),
}.items():
    rule(f"dict.{_name}")(lambda cx, table, kind=_view: Bundle(kind, (table,)))


@rule("dict.update")
def _update(cx: Containers, table: Object, other: Any = (), /, **named: Any) -> None:
    is_dict = isinstance(getattr(cx.contents(other), "kind", None), Keys)
    pairs = cx.collected(cx.call(BY_KEY["dict.items"], other) if is_dict else other)
    for key, value in [*map(cx.collected, pairs), *named.items()]:
        _set_item(cx, table, key, value)


rule("list.append")(lambda cx, items, item: cx.append(items, item))


@rule("list.extend")
def _extend(cx: Containers, items: Any, more: Any) -> None:
    if more is items:
        more = tuple(cx.collected(more))
    cx.folded(more, lambda _, item: cx.append(items, item), None)


rule(list)(lambda cx, source=(): cx.mapped(source))
rule(tuple)(lambda cx, source=(): tuple(cx.collected(source)))


@rule("ndarray.tolist")
def _to_list(cx: Containers, x: Any) -> Any:
    has_axes = as_tensor(cx.stand_in(x).type)[1]
    return cx.mapped(x, partial(_to_list, cx)) if has_axes else cx.call(BY_KEY["ndarray.item"], x)


@rule("unpack")
def _unpack(cx: Containers, source: Any, before: int, after: int | None = None) -> Any:
    items = cx.collected(source, before if after is None else None)
    cx.require(len(items) == before if after is None else len(items) >= before + after, ValueError)
    end = len(items) - (after or 0)
    return tuple(items) if after is None else (*items[:before], cx.new_list(items[before:end]), *items[end:])


@rule(operator.add)
def _concatenated(cx: Containers, a: Any, b: Any) -> Any:
    if not (is_container(a) and is_container(b)):
        return NotImplemented
    if not isinstance(a, Object):
        return (*cx.collected(a), *cx.collected(b))
    _extend(cx, joined := cx.mapped(a), b)
    return joined


@rule(operator.mul)
def _repeated(cx: Containers, a: Any, b: Any) -> Any:
    items, times = (a, b) if is_container(a) else (b, a)
    if not is_container(items) or isinstance(times, View) or is_container(times):
        return NotImplemented
    if isinstance(times, int):
        return cx.run(declared(operator.mul), [items, times], ())
    if not (isinstance(items, Object) and isinstance(times, Term) and as_tensor(times.node.type)[0].kind in "biu"):
        return NotImplemented
    copies = cx.new_list(())
    cx.folded(ranged(cx, times), lambda *_: _extend(cx, copies, items), None)
    return copies


@rule(operator.eq)
def _equal(cx: Containers, a: Any, b: Any) -> Any:
    """Of tuples, which are mostly shapes. An item that is the same object on both sides is equal, even if it is NaN."""
    if not (isinstance(a, tuple) and isinstance(b, tuple)):
        return NotImplemented
    pairs = [pair for pair in zip(a, b) if pair[0] is not pair[1]]
    return len(a) == len(b) and negated(cx, exists(cx, tuple(pairs), lambda pair: cx.call(operator.ne, *pair)))


@rule(operator.ne)
def _unequal(cx: Containers, a: Any, b: Any) -> Any:
    return NotImplemented if (equal := _equal(cx, a, b)) is NotImplemented else negated(cx, equal)


@rule("operator.in")
def _in(cx: Containers, item: Any, items: Any) -> Any:
    if not is_container(items) and not isinstance(items, range):
        return NotImplemented
    return exists(cx, items, lambda each: each is item or cx.call(operator.eq, each, item))


@rule("operator.not_in")
def _not_in(cx: Containers, item: Any, items: Any) -> Any:
    return negated(cx, cx.call(BY_KEY["operator.in"], item, items))


def _joined(op: Any, cx: Containers, arrays: Any, **options: Any) -> Any:
    """Arrays that may differ in size cannot be stacked first, so they are joined one by one."""
    listed = cx.contents(arrays)
    sizes = [as_tensor(each)[1] for each in leaf_types(listed.item)] if isinstance(listed, Columns) else []
    if len(sizes) != 1 or UNKNOWN not in sizes[0]:
        return NotImplemented

    def join(*parts: Any) -> Any:
        return cx.apply(op, [parts, *options.values()], tuple(options))

    return cx.folded(_item(cx, arrays, slice(1, None)), join, join(cx.item(listed, 0)))


for _op in map(declared, (np.concatenate, np.vstack, np.hstack, np.column_stack)):
    rule(_op)(partial(_joined, _op))
