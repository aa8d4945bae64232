"""What a user declares of a function that anfer does not read, as the rules of a primitive."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from anfer.analysis.context import RuleContext
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Function, Virtual
from anfer.analysis.lattice.identities import anonymous
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.reading import parse, size_names
from anfer.analysis.lattice.values import ANY, Array, Instance, NamespaceValue, Opaque, Union, Value, inside
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.signatures import Matcher, apply_signature
from anfer.ir.errors import AnferError, refusal
from anfer.ir.primitive import EVERY, OPAQUE, Effects, Primitive
from anfer.ir.schema import Schema
from anfer.ir.source import NOWHERE, Source

MAY_ALIAS = Effects(aliases=EVERY)


def read_signature(text: object) -> Virtual:
    signature = parse(text) if isinstance(text, str) else None
    if not isinstance(signature, Virtual):
        raise refusal("notation", f"{text!r} is not a signature, such as 'f32[B, N], f32[N] -> f32[B]'")
    # A size that only the result names may differ from call to call.
    return Virtual(signature.parameters, signature.result, signature.generic | size_names(signature.result))


@frozen
class Contract:
    """`parameters` has abstract values for defaults, and is None if the function's parameters are not known."""

    name: str
    signatures: tuple[Virtual, ...]
    rule: Callable[..., Value] | None = None
    effects: Effects = MAY_ALIAS
    parameters: inspect.Signature | None = None

    def result(self, /, *args: Value, **named: Value) -> Value:
        """The signatures decide which calls are errors, and the rule may then know the result better."""
        call = self._bound(args, named)
        declared = self._by_signatures(call, args, named) if self.signatures else ANY
        if self.rule is None or ANY in (*args, *named.values()):
            if declared is ANY:
                raise Unknown(f"no signature of {self.name} describes this call")
            return declared
        if call is not None:
            call.apply_defaults()
            args, named = call.args, call.kwargs
        try:
            return self._by_rule(self.rule, args, named)
        except Unknown:
            if declared is ANY:
                raise
            return declared

    def _bound(self, args: Sequence[Value], named: Mapping[str, Value]) -> inspect.BoundArguments | None:
        try:
            return self.parameters.bind(*args, **named) if self.parameters else None
        except TypeError as error:
            raise Fault(TypeError, "arity", f"{self.name}() cannot take these arguments: {error}") from None

    def _by_signatures(
        self, call: inspect.BoundArguments | None, args: Sequence[Value], named: Mapping[str, Value]
    ) -> Value:
        """`ANY` if the call has an argument that no signature speaks of."""
        operands, given = _in_order(call) if call else (list(args), len(args))
        if named and (call is None or any(name not in call.arguments for name in named)):
            return ANY
        results: list[Value] = []
        faults: dict[Virtual, Fault] = {}
        for signature in self.signatures:
            if given <= len(signature.parameters) <= len(operands):
                try:
                    results.append(apply_signature(signature, operands[: len(signature.parameters)]))
                except Fault as fault:
                    faults[signature] = fault
        if results:
            return join_all(results) if any(map(_is_vague, operands[:given])) else results[0]
        if not faults:
            return ANY
        nearest = faults[
            max(faults, key=lambda each: sum(map(Matcher(each.generic).may_fit, each.parameters, operands)))
        ]
        others = f"; none of its {len(faults)} signatures fits" if len(faults) > 1 else ""
        raise Fault(TypeError, "signature", f"{self.name}(): {nearest.message}{others}", nearest.sizes)

    def _by_rule(self, rule: Callable[..., Value], args: Sequence[Value], named: Mapping[str, Value]) -> Value:
        what = f"the inference rule of {self.name}"
        try:
            result: object = rule(*args, **named)
        except (Fault, Unknown, AnferError):
            raise
        except Exception as error:
            listed = ", ".join(map(describe, (*args, *named.values())))
            raise failure_of(f"{what}, given ({listed}),", error, rule) from error
        if not isinstance(result, Value):
            raise refusal("rule", f"{what} must return an abstract value, not {type(result).__name__}")
        return result

    def effects_on(self, arguments: ArgumentTypes) -> Effects:
        """The effects by operand. They are declared by parameter."""
        if any(map(_holds_code, arguments.values)):
            return OPAQUE
        if not arguments.positions:
            return self.effects
        names = list(self.parameters.parameters if self.parameters else ())

        def operands(declared: tuple[int, ...]) -> tuple[int, ...]:
            keywords = arguments.positions.items()
            named = [at for word, at in keywords if (names.index(word) in declared if word in names else declared)]
            return (*(at for at in range(arguments.count) if at in declared), *named)

        return evolve(self.effects, writes=operands(self.effects.writes), aliases=operands(self.effects.aliases))

    def update(
        self, body: Callable[[RuleContext], Value], context: RuleContext, /, *args: Value, **named: Value
    ) -> Value:
        """The rule where there are objects or functions to keep track of. `body` gives the function itself."""
        operands, keywords = [*args, *named.values()], tuple(named)
        types = [context.export(operand) for operand in operands]
        result, _ = context.infer(Primitive(self.name, self.name, abstract_eval=self.result), types, keywords)
        effects = self.effects_on(Schema().locate(types, keywords))
        may_hold = any(part is ANY or part.mutable or isinstance(part, Opaque) for part in inside(result))
        reached = {*effects.writes, *(effects.aliases if may_hold else ())}
        context.escape(*[operand for position, operand in enumerate(operands) if position in reached])
        if self.effects.world:
            context.escape(body(context))  # it may change the globals that it mentions
        return result


def failure_of(what: str, error: Exception, function: Any) -> AnferError:
    """A user's rule has a bug, which is shown at its own line."""
    path, span = getattr(getattr(function, "__code__", None), "co_filename", None), NOWHERE
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == path and frame.lineno and frame.line:
            source = Source(path, "\n" * (frame.lineno - 1) + frame.line)
            span = source.span(frame.lineno, 1, frame.lineno, len(frame.line) + 1)
    return refusal("rule", f"{what} raised {type(error).__name__}: {error}", span)


def _in_order(call: inspect.BoundArguments) -> tuple[list[Value], int]:
    """A value for each parameter, and how many of them it takes to reach the last that the call gives."""
    operands, given = list[Value](), 0
    for name, parameter in call.signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            operands += call.arguments.get(name, ())
        elif parameter.kind is not parameter.VAR_KEYWORD:
            operands.append(call.arguments.get(name, parameter.default))
        given = len(operands) if name in call.arguments else given
    return operands, given


def _is_vague(value: Value) -> bool:
    """Whether it may fit one signature on one run, and a later signature on another."""
    return any(
        part is ANY
        or isinstance(part, Union)
        or (isinstance(part, Array) and (part.dtype is None or part.shape is None or sizes.UNKNOWN in part.shape))
        for part in inside(anonymous(value))
    )


def _holds_code(value: Value) -> bool:
    return any(isinstance(part, Function | NamespaceValue | Instance) for part in inside(value))
