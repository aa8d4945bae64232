"""Evaluating the graphs of a program over the partial evaluator's values."""

import importlib
from collections.abc import Collection, Sequence
from typing import Any

from attrs import Factory, define, evolve

from anfer import limits
from anfer.analysis.effects import effects_of
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    NONE,
    Array,
    Const,
    Items,
    Union,
    Value,
    concrete,
    is_constant,
    members,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.rules import misfit
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.boundary import Fields, is_plain_sequence
from anfer.backend.legalize.containers import Containers, NoArray, Pending, is_container
from anfer.backend.legalize.control import Raises
from anfer.backend.legalize.memory import Bundle, Maybe, Memory, Object, View
from anfer.backend.legalize.promotion import better_known
from anfer.backend.legalize.python_ops import RULES
from anfer.backend.legalize.writer import Decomposer
from anfer.ir import core
from anfer.ir.callgraph import CallGraph
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, functions, link_users
from anfer.ir.primitive import Primitive, primitive_for
from anfer.ir.schema import split_keywords
from anfer.ops.python.objects.classes import make_record, new_object
from anfer.ops.python.protocols.generators import close_generator, open_generator, yield_value
from anfer.optimizer.passes.inlining import inline_all
from anfer.optimizer.single_exit import jump_once, return_once

Environment = dict[Node, Any]


def legalize(entry: Graph, legal: Collection[Primitive]) -> Graph:
    """A new entry with the same parameters. The old graphs are spoilt. Raises `AnferError` at what cannot go."""
    importlib.import_module("anfer.ops.decompositions")
    inline_all(CallGraph(entry))
    for function in functions(entry):
        if not function.external:
            return_once(function)
            jump_once(function)
    writer, lowered = Decomposer(legal), Graph(entry.name, span=entry.span)
    interpreter, writer.span = Interpreter(writer, Memory()), entry.span
    try:
        parameters = [lowered.add_parameter(each.name, each.type, each.span) for each in entry.parameters]
        (result,) = interpreter.region(entry, dict(zip(entry.parameters, map(interpreter.imported, parameters))))
        writer.span = entry.exit.span
        writer.emit(core.return_, [interpreter.finish(result)])
    except (Unknown, Fault, Raises, RecursionError) as obstacle:
        raise refusal("lowering", f"cannot lower {_what(obstacle)}", writer.span) from None
    lowered.body = interpreter.prologue + writer.emitted
    link_users(lowered)
    return lowered


def _what(obstacle: Exception) -> str:
    if isinstance(obstacle, Fault):
        return f"an operation that must fail: {obstacle.message}"
    if isinstance(obstacle, RecursionError):
        return "calls or branches that nest so deeply"
    return "a path that always raises" if isinstance(obstacle, Raises) else str(obstacle)


@define
class Interpreter(Containers):
    _steps: int = 0
    _running: dict[Graph, list[Apply]] = Factory(dict)  # with the body that each was called in
    _yields: list[Object] = Factory(list)

    def region(self, graph: Graph, env: Environment) -> tuple[Any, ...]:
        """Gives the operands of its exit. Those of a loop's body begin with whether the loop stops."""
        *nodes, end = graph.body
        if end.primitive is core.raise_ or end.primitive is core.unreachable:
            self.writer.span = end.span
            raise Raises(_exception_class(end))
        stop = end.primitive is core.break_
        for node in nodes:
            self.writer.span = node.span
            self._steps += 1
            if self._steps > limits.LOWERING_STEPS:
                raise refusal("limit", f"lowering takes more than {limits.LOWERING_STEPS} steps", node.span)
            if node.primitive is core.cond and node.regions[0].exit.primitive is core.break_:
                stop = self.truth(self._value(node.args[0], env))  # `jump_once` leaves no other jump
            elif node.regions:
                env.update(zip(node.results, self._structured(node, env)))
            else:
                env[node] = self._application(node, [self._value(arg, env) for arg in node.args])
        values = tuple(self._value(arg, env) for arg in end.args)
        return (stop, values) if end.primitive in (core.break_, core.continue_) else values

    def _value(self, node: Node, env: Environment) -> Any:
        return self.constant(node) if isinstance(node, Constant) else env[node]

    def _structured(self, node: Apply, env: Environment) -> Any:
        values = tuple(self._value(arg, env) for arg in node.args)

        def run(region: Graph, *given: Any) -> Any:
            env.update(zip(region.parameters, given))
            return self.region(region, env)

        if node.primitive is core.cond:
            then, otherwise = node.regions
            return self.branch(self.truth(values[0]), lambda: run(then), lambda: run(otherwise))
        if node.primitive is core.loop:
            return self.repeat(None, lambda _, carried: run(node.regions[0], *carried), values)
        if node.primitive is core.for_each:
            return self.for_each(values[0], lambda item, carried: run(node.regions[0], item, *carried), values[1:])
        raise Unknown(f"a `{node.primitive.name}` statement")

    def _application(self, node: Apply, values: Sequence[Any]) -> Any:
        op = node.primitive
        if is_constant(node.type) and op is not core.call and _does_nothing_else(node):
            return concrete(node.type)
        if op is core.assume:
            return self._narrowed(values[0], node.type)
        if op is core.call:
            return self._call(values[0], values[1:], node.keywords)
        if op is make_record or op is new_object:
            if isinstance(node.type, Items) and not is_plain_sequence(node.type.kind):
                raise Unknown("a named tuple with special methods of its own")
            fields = Bundle(Fields(node.keywords, node), tuple(values[1:]))
            return fields if isinstance(node.type, Items) else self.memory.allocate(fields)
        if op is open_generator or op is close_generator:
            return None
        if op is yield_value:
            return self.append(self._yields[-1], values[1])
        result = self.apply(op, values, node.keywords, node.type)
        is_decided = (
            op.decomposition is None and op not in RULES and not op.inert and not isinstance(result, Term | View)
        )
        if is_decided and any(map(_was_promoted, node.args, values)):
            raise Unknown(f"{op.name} of a value whose class depends on the path")
        return self._narrowed(result, node.type)

    def _narrowed(self, value: Any, known: Value) -> Any:
        """What the analysis knows of a value at this point, and the evaluator may not."""
        if isinstance(value, Maybe) and Const(value.absent) not in members(known) and ANY not in members(known):
            return self._narrowed(value.value, known)
        if not isinstance(value, View) or type(known) is not Array or known is value.type:
            return value
        return evolve(value, type=value.type.with_shape(better_known(known.shape, value.type.shape)))

    def _call(self, callee: Any, values: Sequence[Any], keywords: tuple[str, ...]) -> Any:
        if not (isinstance(callee, Bundle) and isinstance(function := callee.kind, Graph)) or function.external:
            if op := primitive_for(callee):
                return self.apply(op, values, keywords)
            raise Unknown("a call of a function that is not known")
        given = [*callee.items, *values]
        if keywords or len(given) != len(function.parameters) or (function.signature and function.signature.rest):
            raise Unknown("a call that is bound at run time")
        env: Environment = dict(zip(function.parameters, given))
        if not function.generator:
            return self._called(function, env)

        def yielded() -> list[Any]:
            self._yields.append(items := self.new_list(()))
            try:
                self._called(function, env)
            finally:
                self._yields.pop()
            return self.collected(items)

        return self.memory.allocate(Pending(yielded))

    def _called(self, function: Graph, env: Environment) -> Any:
        """A recursion is followed only while constants decide it, so that it stays in the region where it began."""
        here = self.writer.emitted
        if (outer := self._running.get(function, here)) is not here:
            raise Unknown("a recursion whose depth is not a constant")
        running, self._running = self._running, self._running | {function: outer}
        try:
            return self.region(function, env)[0]
        finally:
            self._running = running

    def call(self, function: Any, *values: Any) -> Any:
        return self.apply(declared(function), values, ())

    def apply(self, op: Primitive, values: Sequence[Any], keywords: tuple[str, ...], expected: Value = NEVER) -> Any:
        positional, named = split_keywords(values, keywords)
        rule = RULES.get(op)
        fits = rule is not None and not (named and misfit(rule, (self, *positional), named))
        if rule and fits and (result := rule(self, *positional, **named)) is not NotImplemented:
            return result
        if op.inert and op.decomposition is None and values and is_container(values[0]):
            return self.run(op, values, keywords)
        try:
            args = [self.stand_in(value) for value in values]
        except NoArray:
            raise Unknown(f"{op.name} of a container, an object or a function") from None
        nodes, result = resolve(op, args, keywords, self.writer.span)
        env: Environment = dict(zip(args, values))
        for node in nodes:
            given = [env[arg] if arg in env else self._value(arg, env) for arg in node.args]
            if node.primitive is not op and node.primitive.abstract_eval is None and len(nodes) > 1:
                env[node] = self._application(node, given)
                continue
            node.args = [
                arg if arg in args or isinstance(arg, Constant) else self.stand_in(env[arg]) for arg in node.args
            ]
            if isinstance(node.type, Union) and node is result and expected in node.type.members:
                node.type = expected
            env[node] = self.apply_to_arrays(node, given)
        return env[result] if result in env else self._value(result, env)


def _does_nothing_else(node: Apply) -> bool:
    effects = effects_of(node)
    return not (effects.writes or effects.world) and node.type is not NONE


def _was_promoted(arg: Node, value: Any) -> bool:
    """The program has one type for it, so that `isinstance` and its like would give one answer."""
    return isinstance(arg.type, Union) and isinstance(value, Term)


def _exception_class(end: Apply) -> type[BaseException]:
    raised = end.args[0].type if end.args else NEVER
    kind = raised.value if isinstance(raised, Const) else getattr(raised, "kind", None)
    if isinstance(kind, type) and issubclass(kind, BaseException) and kind.__module__ == "builtins":
        return kind
    return RuntimeError
