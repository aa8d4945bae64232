"""Evaluating the graphs of a program over the partial evaluator's values."""

from collections.abc import Collection, Sequence
from typing import Any

from attrs import define, evolve

from anfer import limits
from anfer.analysis.constants import constant
from anfer.analysis.effects import effects_of
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.functions import Closure, Partial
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
from anfer.analysis.terms import Term
from anfer.analysis.traps import sets_traps
from anfer.backend.legalize import container_ops  # noqa: F401 (its rules)
from anfer.backend.legalize.boundary import Fields, is_plain_sequence
from anfer.backend.legalize.calls import Calls, Environment
from anfer.backend.legalize.containers import NoArray, is_container
from anfer.backend.legalize.control import Raises
from anfer.backend.legalize.memory import Bound, Bundle, Choice, Memory, View, without
from anfer.backend.legalize.promotion import better_known, stands_for
from anfer.backend.legalize.python_ops import RULES
from anfer.backend.legalize.shadows import ADVICE
from anfer.backend.legalize.writer import Decomposer, fits
from anfer.ir import core
from anfer.ir.callgraph import CallGraph
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, functions, link_users
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.regions import substitute, without_assumptions
from anfer.ir.schema import split_keywords
from anfer.ir.traits import Trait
from anfer.ops.python.objects.classes import make_record, new_object
from anfer.ops.python.protocols.generators import close_generator, open_generator, yield_value
from anfer.optimizer.passes.inlining import inline_all
from anfer.optimizer.single_exit import jump_once, return_once

_YIELD_FROM = BY_KEY["yield_from"]
_TAKE_CHOICES = {
    core.check_bound,
    core.make_cell,
    core.depend,
    *map(BY_KEY.__getitem__, ("release", "operator.is", "operator.is_not")),
}


def legalize(entry: Graph, legal: Collection[Primitive]) -> Graph:
    """A new entry with the same parameters. The old graphs are spoilt. Raises `AnferError` at what cannot go."""
    inline_all(CallGraph(entry))
    for function in functions(entry):
        if not function.external:
            _without_errstates(function)
            link_users(function)
            return_once(function)
            jump_once(function)
    try:
        return _evaluated(entry, Interpreter(Decomposer(legal), Memory()))
    except AnferError:
        if not any(node.primitive is OPS.new_shadow_map for function in functions(entry) for node in function.walk()):
            raise
    return _evaluated(entry, Interpreter(Decomposer(legal), Memory(ADVICE), unrolls=True))  # `shadows` says why


def _evaluated(entry: Graph, interpreter: "Interpreter") -> Graph:
    writer, lowered = interpreter.writer, Graph(entry.name, span=entry.span)
    writer.span = entry.span
    try:
        parameters = [lowered.add_parameter(each.name, each.type, each.span) for each in entry.parameters]
        (result,) = interpreter.region(entry, dict(zip(entry.parameters, map(interpreter.imported, parameters))))
        interpreter.locate(entry.exit)
        writer.emit(core.return_, [interpreter.finish(result)])
    except (Unknown, Fault, Raises, RecursionError) as obstacle:
        raise refusal("lowering", f"cannot lower {_what(obstacle)}", writer.span) from None
    lowered.body = interpreter.prologue + writer.emitted
    interpreter.place_shadows(lowered)
    link_users(lowered)
    return lowered


def _without_errstates(region: Graph) -> None:
    """A `with np.errstate(...)` that only turns warnings off becomes its body, since a lowered program has none."""
    body: list[Apply] = []
    for node in region.body:
        for inner in node.regions:
            _without_errstates(inner)
        manager = without_assumptions(node.args[0]) if node.primitive is core.with_ else None
        if type(manager) is not Apply or manager.primitive is not OPS.errstate or sets_traps(manager):
            body.append(node)
            continue
        (inner,) = node.regions
        substitute(inner, {inner.parameters[0]: constant(None)})
        body += inner.body
        if inner.exit.primitive is not core.yield_:
            break
        body.pop()
    region.body = body


def _what(obstacle: Exception) -> str:
    if isinstance(obstacle, Fault):
        return f"an operation that must fail: {obstacle.message}"
    if isinstance(obstacle, RecursionError):
        return "calls or branches that nest so deeply"
    return "a path that always raises" if isinstance(obstacle, Raises) else str(obstacle)


@define
class Interpreter(Calls):
    _steps: int = 0

    def locate(self, node: Apply) -> None:
        """What a transform made may be from no line, and then counts as part of what came before."""
        if node.span.line:
            self.writer.span = node.span

    def region(self, graph: Graph, env: Environment) -> tuple[Any, ...]:
        """Gives the operands of its exit. Those of a loop's body begin with whether the loop stops."""
        *nodes, end = graph.body
        raises = end.primitive is core.raise_ or end.primitive is core.unreachable
        if raises and not any(node.primitive in (yield_value, _YIELD_FROM) for node in graph.walk()):
            nodes = []  # nothing that they do will be seen, and they often make a message
        stop = end.primitive is core.break_
        for node in nodes:
            self.locate(node)
            self._steps += 1
            if self._steps > limits.LOWERING_STEPS:
                raise refusal("limit", f"lowering takes more than {limits.LOWERING_STEPS} steps", self.writer.span)
            if node.primitive is core.cond and node.regions[0].exit.primitive is core.break_:
                stop = self.truth(self._value(node.args[0], env))  # `jump_once` leaves no other jump
            elif node.regions:
                env.update(zip(node.results, self._structured(node, env)))
            else:
                env[node] = self._application(node, [self._value(arg, env) for arg in node.args])
        if raises:
            self.locate(end)
            raise Raises(_exception_class(end))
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
            if values[0] is None and not {NONE, ANY} & {*members(node.type)}:
                raise Raises(TypeError)  # the analysis has found that this path is not taken with None
            return self._narrowed(values[0], node.type)
        if op is core.call:
            return self.call_value(values[0], values[1:], node.keywords)
        if op is core.attribute and isinstance(node.type, Partial) and node.type.method:
            return Bundle(Bound(method=values[1]), (values[0],))
        if op is make_record or op is new_object:
            if isinstance(node.type, Items) and not is_plain_sequence(node.type.kind):
                raise Unknown("a named tuple with special methods of its own")
            self.makers[cls := getattr(node.type, "kind", node)] = node
            is_tuple = isinstance(node.type, Items)
            fields = Bundle(Fields(() if is_tuple else node.keywords, cls), tuple(values[1:]))
            return fields if is_tuple else self.memory.allocate(fields)
        if op is open_generator:
            return self.takers.pop()
        if op is yield_value:
            return values[0](values[1])
        if op is _YIELD_FROM:
            return self.folded(values[1], lambda _, item: values[0](item), None)
        if op is close_generator or op is OPS.errstate:
            return Bundle(op, ())  # which nothing looks at
        result = self.apply(op, values, node.keywords, node.type)
        if any(map(_was_promoted, node.args, values)) and not _is_right_on_every_path(node, result):
            raise Unknown(f"{op.name} of a value whose class depends on the path; convert it to one class first")
        if type(result) is tuple and isinstance(node.type, Items) and op.decomposition and node.type.kind is not tuple:
            return Bundle(Fields((), node.type.kind), result)
        return self._narrowed(result, node.type)

    def _narrowed(self, value: Any, known: Value) -> Any:
        """What the analysis knows of a value at this point, and the evaluator may not."""
        if isinstance(value, Choice) and ANY not in members(known):
            value = without(value, *[each for each in (None, core.UNBOUND) if Const(each) not in members(known)])
        if isinstance(value, Choice) and isinstance(known, Closure):
            closures = [each for each in value.options.values() if isinstance(getattr(each, "kind", None), Graph)]
            alike = [each for each in closures if each.kind.span == known.graph.span]  # of graphs that were cloned
            return alike[0] if len(alike) == 1 else value
        if not isinstance(value, View) or type(known) is not Array or known is value.type:
            return value
        return evolve(value, type=value.type.with_shape(better_known(known.shape, value.type.shape)))

    def apply(
        self, op: Primitive, values: Sequence[Any], keywords: tuple[str, ...] = (), expected: Value = NEVER
    ) -> Any:
        if (at := _inspected_choice(op, values)) is not None:
            bound = without(values[at], core.UNBOUND)  # which a `check_bound` would have stopped
            return self.split(bound, lambda one: self.apply(op, [*values[:at], one, *values[at + 1 :]], keywords))
        positional, named = split_keywords(values, keywords)
        rule = RULES.get(op)
        has_rule = rule and fits(rule, 1 + len(positional), keywords)
        if rule and has_rule and (result := rule(self, *positional, **named)) is not NotImplemented:
            return result
        if op.inert and op.decomposition is None and values and is_container(values[0]):
            return self.run(op, values, keywords)
        try:
            args = [self.stand_in(value) for value in values]
        except NoArray:
            raise Unknown(f"{op.name} of a container, an object or a function") from None
        try:
            nodes, result = resolve(op, args, keywords, self.writer.span)
        except Fault as fault:  # on a path that may be dead, as for a variable that is None in the first iteration
            is_of_none = fault.exception is TypeError and any(each is None for each in positional)
            raise (Raises(TypeError) if is_of_none else fault) from None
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


def _inspected_choice(op: Primitive, values: Sequence[Any]) -> int | None:
    """The position of a choice that the op does more with than to move it, or to read its tag."""
    only_moves = Trait.MOVES in op.traits or (Trait.CONTAINER in op.traits and Trait.OPERATOR not in op.traits)
    if op in _TAKE_CHOICES or Trait.DISPLAY in op.traits:
        return None
    inspected = values[: 2 if Trait.SUBSCRIPT in op.traits else 1] if only_moves else values
    return next((at for at, each in enumerate(inspected) if isinstance(each, Choice)), None)


def _is_right_on_every_path(node: Apply, result: Any) -> bool:
    op = node.primitive
    if isinstance(result, Term | View):
        return op.decomposition is None or stands_for(
            result.type if isinstance(result, View) else result.node.type, node.type
        )
    return op.decomposition is not None or op in RULES or op.inert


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
