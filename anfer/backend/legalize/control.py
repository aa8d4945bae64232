"""Branches and loops. The contents of the objects that they change become results and loop variables too."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from attrs import define, evolve, frozen

from anfer import limits
from anfer.analysis.constants import constant
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.values import INT, Const, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.terms import Term
from anfer.backend.legalize.forms import Compound, Form, form_of, merged
from anfer.backend.legalize.joins import Joins, Sharing, core_type, leaf_types
from anfer.backend.legalize.memory import Change, Choice, Object, Stale, View, written
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, Node
from anfer.ops import array
from anfer.ops.array.tracing import type_of

# One iteration: from its number and the loop's variables to whether the loop stops, and their new values.
Iteration = Callable[[Any, tuple[Any, ...]], tuple[Any, tuple[Any, ...]]]


class Raises(Exception):
    """The path ends in an exception of the class that is the argument."""


@frozen
class _Path:
    """A region that was written, and then taken back from the memory."""

    region: Graph
    value: Any
    changes: list[Change]


@frozen
class _Head:
    """What a loop is supposed to carry: its variables, and the contents of the objects that it changes."""

    objects: list[Object]
    form: Form
    sharing: Sharing


@frozen
class _Body:
    """A loop's body, written for a head that it gives back."""

    region: Graph
    head: _Head
    entry: list[Node]  # the leaves of the head before the first iteration
    following: list[Node]  # ... and for the next one
    stop: Any
    rotation: dict[int, int]  # for each variable that only takes another's array, as in `u, v = v, u`, that other


@define
class Control(Joins):
    unrolls: bool = False  # every loop whose length is a constant

    def _state(self, value: Any, objects: Sequence[Object]) -> tuple[Any, ...]:
        return value, *[each.contents for each in objects]

    def _resumed(self, form: Form, nodes: Sequence[Node], sharing: Sharing, objects: Sequence[Object]) -> Any:
        """The inverse of `_state`. Gives the value and the places."""
        (value, *contents), places = self.rebuilt(form, nodes, sharing)
        for each, held in zip(objects, contents):
            self.memory.restore(each, held)
        return value, places

    def branch(self, test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
        """The test is a bool, or a term for one."""
        if not isinstance(test, Term):
            return yes() if test else no()
        writer, memory, born, span = self.writer, self.memory, self.memory.clock, self.writer.span
        paths = [self._path(yes), self._path(no)]
        writer.span, condition = span, writer.operand(test.node)
        if any(isinstance(path.value, Raises) for path in paths):
            return self._unless_it_raises(condition, paths)
        objects, mark = written([*paths[0].changes, *paths[1].changes], born), memory.mark()
        forms, sharing = [], Sharing()
        for path in paths:
            memory.replay(path.changes)
            forms.append(form_of(self._state(path.value, objects)))
            memory.rewind(mark)
        form = merged(*forms)
        for path in paths:
            memory.replay(path.changes)
            with writer.into(path.region.body):
                flat = self.flattened(form, self._state(path.value, objects))
                writer.emit(core.yield_, flat.nodes)
            sharing = sharing.including(flat.sources, born)
            memory.rewind(mark)
        types = list(map(core_type, leaf_types(form)))
        results = writer.structured(core.cond, [condition], [path.region for path in paths], types)
        return self._resumed(form, results, sharing, objects)[0]

    def _path(self, arm: Callable[[], Any]) -> _Path:
        mark, region = self.memory.mark(), Graph()
        with self.writer.into(region.body):
            try:
                value = arm()
            except Raises as raised:
                value = raised
        return _Path(region, value, self.memory.rewind(mark))

    def _unless_it_raises(self, condition: Node, paths: Sequence[_Path]) -> Any:
        """The other path then needs no region."""
        writer = self.writer
        rest = next((path for path in paths if not isinstance(path.value, Raises)), None)
        if rest is None:
            raise paths[0].value
        regions = [
            writer.region(core.yield_) if path is rest else writer.region(core.raise_, [_class_of(path.value)])
            for path in paths
        ]
        writer.structured(core.cond, [condition], regions)
        writer.emitted += rest.region.body
        self.memory.replay(rest.changes)
        return rest.value

    def split(self, choice: Any, run: Callable[[Any], Any]) -> Any:
        """Run it on whichever option the choice has."""
        if not isinstance(choice, Choice):
            return run(choice)
        (tag, option), *others = choice.options.items()
        rest = Choice(choice.tag, dict(others))
        return self.branch(not others or choice.tag == tag, lambda: run(option), lambda: self.split(rest, run))

    def require(self, test: Any, exception: type[Exception]) -> None:
        def fail() -> None:
            raise Raises(exception)

        self.branch(test, lambda: None, fail)

    def repeat(self, count: Any, iteration: Iteration, values: tuple[Any, ...], first: int = 0) -> Any:
        """Iterations from number `first` on, up to `count`, which is None for a loop that must stop by itself.

        Early iterations often differ in their types, and a list may be indexed by the counter. So what cannot stay a
        loop is peeled, and unrolled if it is short.
        """
        total = None if count is None else size_of(type_of(count))
        is_short = isinstance(total, int) and total <= limits.UNROLLED_ITERATIONS
        if isinstance(total, int) and is_short and self.unrolls:
            return self.unrolled(total, iteration, values, first)
        if total is None or sizes.less(first, total) is not False:
            mark, start, span = self.memory.mark(), len(self.writer.emitted), self.writer.span
            try:
                return self._loop(count, iteration, values, first)
            except (Unknown, Fault, Raises) as obstacle:
                runs_again = count is None or (total is not None and sizes.less(first, total))
                if not (is_short or (runs_again and first < limits.PEELED_TRIPS)):
                    raise (
                        Unknown("a loop that fails if it runs") if isinstance(obstacle, Raises) else obstacle
                    ) from None
            self.memory.rewind(mark)
            self.writer.span, self.writer.emitted[start:] = span, []
            if isinstance(total, int) and is_short and first >= limits.PEELED_TRIPS:
                return self.unrolled(total, iteration, values, first)
            stop, values = iteration(first, values)
            return self.branch(stop, lambda: values, lambda: self.repeat(count, iteration, values, first + 1))
        return values

    def unrolled(self, count: int, iteration: Iteration, values: tuple[Any, ...], first: int = 0) -> Any:
        for number in range(first, count):
            stop, values = iteration(number, values)
            if isinstance(stop, Term) or stop:
                return self.branch(stop, lambda: values, lambda: self.unrolled(count, iteration, values, number + 1))  # noqa: B023
        return values

    def _loop(self, count: Any, iteration: Iteration, values: tuple[Any, ...], first: int) -> Any:
        """The body is written for a supposed head, which is widened until the body gives it back.

        This ends: the body can change only so many older objects, and forms and sharing only grow, to a finite height.
        """
        head, mark, start = _Head([], form_of((values,)), Sharing()), self.memory.mark(), len(self.writer.emitted)
        for _ in range(limits.LOWERING_ROUNDS):
            region = Graph()
            number = 0 if count is None else self.writer.term(region.add_parameter("i", INT))
            attempt = self._attempt(head, region, functools.partial(_from, first, number, iteration), values)
            if isinstance(attempt, _Body):
                return self._close(attempt, count - first if first and count is not None else count, values)
            self.memory.rewind(mark)
            head, self.writer.emitted[start:] = attempt, []
        raise Unknown("a loop whose variables do not settle")

    def _attempt(self, head: _Head, region: Graph, iterate: Callable[[Any], Any], values: Any) -> _Body | _Head:
        """The body, or else a wider head to try."""
        writer, memory, born, span = self.writer, self.memory, self.memory.clock, self.writer.span
        entry = self.flattened(head.form, self._state(values, head.objects))
        sharing, entered = head.sharing.including(entry.sources, born), memory.mark()
        variables = [region.add_parameter(None, core_type(value)) for value in leaf_types(head.form)]
        with writer.into(region.body):
            carried, places = self._resumed(head.form, variables, sharing, head.objects)
            begun = memory.mark()
            stop, after = iterate(carried)
            writer.span, objects = span, written(memory.since(entered), born)  # those of the head come first
            form = form_of(self._state(after, objects))
            if objects != head.objects or merged(head.form, form) != head.form:
                memory.rewind(entered)
                return _Head(objects, merged(_with_objects(head.form, objects[len(head.objects) :]), form), Sharing())
            back = self.flattened(head.form, self._state(after, objects))
        wider = evolve(head, sharing=sharing.including(back.sources, born))
        if wider.sharing != sharing and written(memory.since(begun), memory.clock):  # which it may have affected
            return wider
        memory.rewind(entered)
        return _Body(region, wider, entry.nodes, back.nodes, stop, _rotation(values, after, carried, places))

    def _close(self, body: _Body, count: Any, values: Sequence[Any]) -> Any:
        """A variable that is rotated also carries the number of the variable that its array came in with."""
        writer, region, stop = self.writer, body.region, body.stop
        owners = {at: region.add_parameter("owner", INT) for at in body.rotation}
        following = [*body.following, *[owners[source] for source in body.rotation.values()]]
        with writer.into(region.body):
            if isinstance(stop, Term):
                exits = [writer.region(core.break_, following), writer.region(core.yield_)]
                writer.structured(core.cond, [writer.operand(stop.node)], exits)
            writer.emit(core.continue_ if isinstance(stop, Term) or not stop else core.break_, following)
        steps = [] if count is None else [writer.apply(array.range, [writer.node(count)])]
        operands, types = [*steps, *body.entry, *map(constant, owners)], [each.type for each in region.parameters]
        results = writer.structured(core.for_each if steps else core.loop, operands, [region], types[len(steps) :])
        final, _ = self._resumed(body.head.form, results, body.head.sharing, body.head.objects)
        last = [
            (writer.term(owner), final[at].memory.contents) for at, owner in zip(owners, results[len(body.entry) :])
        ]
        for at in owners:
            if isinstance(values[at].memory.contents, Stale):
                self.memory.restore(values[at].memory, self._owned_by(at, last))
        return final

    def _owned_by(self, wanted: int, candidates: Sequence[tuple[Any, Term]]) -> Any:
        (owner, contents), *others = candidates
        return self.branch(not others or owner == wanted, lambda: contents, lambda: self._owned_by(wanted, others))


def _from(first: int, number: Any, iteration: Iteration, values: tuple[Any, ...]) -> Any:
    return iteration(number + first if first else number, values)


def _with_objects(form: Form, objects: Sequence[Object]) -> Form:
    assert isinstance(form, Compound)
    return Compound(tuple, (*form.parts, *[form_of(each.contents) for each in objects]))


def _rotation(
    entry: Sequence[Any], after: Sequence[Any], carried: Sequence[Any], places: list[Object]
) -> dict[int, int]:
    def memory_of(value: Any) -> Object | None:
        return value.memory if isinstance(value, View) and not value.steps else None

    heads = {memory_of(now): at for at, now in enumerate(carried) if memory_of(entry[at]) and memory_of(now) in places}
    found = {at: heads[memory_of(after[at])] for at in heads.values() if memory_of(after[at]) in heads}
    return found if set(found) == set(found.values()) else {}


def _class_of(raised: Raises) -> Constant:
    return Constant(raised.args[0], Const(raised.args[0]))
