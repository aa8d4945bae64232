"""`@anfer.primitive`: as Python runs it, and as the engine evaluates it where it has only the source."""

from __future__ import annotations

import builtins
import functools
import inspect
import math
import operator
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from attrs import evolve

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import ANY, FALSE, NONE, TRUE, Const, Value, concrete, is_constant
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.unknown_code import forget
from anfer.analysis.terms import Term
from anfer.ir import spelling
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant, Graph
from anfer.ir.primitive import BY_KEY, OPAQUE, Effects, Gradient, Primitive, always
from anfer.ops import declare
from anfer.ops.contracts import MAY_ALIAS, Contract, failure_of, read_signature
from anfer.ops.failures import unless_named
from anfer.ops.python.library import library_value, world_of

Function = Callable[..., Any]
_NOT_RUN = "a gradient rule is code, which is run only if --plugin names its file"


class OwnPrimitive(Primitive):
    """A user's primitive, which is in no global table. `body` gives its function's abstract value."""

    def __init__(
        self,
        contract: Contract,
        path: str,
        gradient: Gradient,
        raises: bool = True,
        body: Callable[[RuleContext], Value] = lambda context: ANY,
    ) -> None:
        super().__init__(
            path if contract.name in _our_names() or contract.name.endswith("_in_place") else contract.name,
            f"own.{path}",
            abstract_eval=None if contract.effects.world else contract.result,
            stateful_eval=functools.partial(contract.update, body),
            splits=(),
            effects=contract.effects_on,
            raises=always if raises else unless_named,
            gradient=gradient,
        )
        self.contract, self.path = contract, path

    def __reduce__(self) -> str:
        return str(vars(self).get("__qualname__", self.name))

    def found_at(self, module: str, name: str) -> OwnPrimitive:
        """Let it stand for a function that is imported only when a program runs."""
        self.run = lambda *args, **kwargs: pkgutil.resolve_name(f"{module}:{name}")(*args, **kwargs)
        self.spelling = spelling.Function(module, name)
        return self


@functools.cache
def _our_names() -> frozenset[str]:
    """Analyses recognise an operation such as `equal` by its name, so a user's of that name is given a longer one."""
    homes = (np, np.linalg, np.ndarray, builtins, math, operator)
    return frozenset({*(name for home in homes for name in dir(home)), *(key for key in BY_KEY if "." not in key)})


def primitive(
    *signatures: str,
    infer: Callable[..., Value] | None = None,
    gradient: Function | Mapping[str, Function] | None = None,
    effects: Effects = MAY_ALIAS,
    raises: bool = True,
) -> Callable[[Function], OwnPrimitive]:
    """Decorate a function to make it one operation, whose body anfer does not read.

    Its type comes from `signatures`, such as `"f32[B, N], f32[N] -> f32[B]"`, or from the rule `infer`, or from both.
    `gradient` maps the names of parameters to rules `(g, result, *arguments)`; a lone rule is the first parameter's.
    Unless `effects` says otherwise it is trusted to be pure, and its result may share memory with any argument.
    With `raises=False` it is trusted not to raise on arguments that are known to fit.
    """
    if any(map(callable, signatures)) or not (signatures or infer):
        raise refusal("usage", "primitive() needs a signature or an inference rule: @primitive('f32[N] -> f32')")
    if not (infer is None or callable(infer)) or not isinstance(effects, Effects):
        raise refusal("usage", "primitive() takes a function for `infer`, and an `Effects` for `effects`")
    declared = tuple(map(read_signature, signatures))

    def decorate(function: Function) -> OwnPrimitive:
        if not callable(function):
            raise refusal("usage", f"a function is needed, not {type(function).__name__}")
        name, real = getattr(function, "__name__", type(function).__name__), _signature_of(function)
        contract = _checked(Contract(name, declared, infer, _complete(effects), real and _with_abstract_defaults(real)))
        path = f"{getattr(function, '__module__', 'compiled')}.{getattr(function, '__qualname__', name)}"
        rules = _gradient(name, gradient, real)
        made = OwnPrimitive(contract, path, rules, raises, lambda context: context.constant(function).type)
        made.run = function
        return functools.update_wrapper(made, function, updated=())  # type: ignore[return-value]

    return decorate


def _complete(effects: Effects) -> Effects:
    return OPAQUE if effects.opaque else effects


def _signature_of(function: Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):  # many compiled functions do not tell
        return None


def _with_abstract_defaults(real: inspect.Signature) -> inspect.Signature:
    listed = real.parameters.values()
    return inspect.Signature(
        [p if p.default is p.empty else p.replace(default=library_value(p.default)) for p in listed]
    )


def _checked(contract: Contract) -> Contract:
    listed = list(contract.parameters.parameters.values()) if contract.parameters else None
    if listed is not None and not any(each.kind is each.VAR_POSITIONAL for each in listed):
        named = [each for each in listed if each.kind is not each.VAR_KEYWORD]
        for signature in contract.signatures:
            if not sum(each.default is each.empty for each in named) <= len(signature.parameters) <= len(named):
                shown = f"{contract.name}({', '.join(each.name for each in named)})"
                raise refusal("usage", f"{shown} does not take the arguments of {describe(signature)}")
    return contract


def _gradient(name: str, given: Any, real: inspect.Signature | None) -> Gradient:
    """Each rule serves its parameter both by position and by keyword."""
    names = list(real.parameters) if real else []
    gradient = Gradient(broadcasts=True, reason=None if given else "its declaration gives none")
    for parameter, rule in (given if isinstance(given, Mapping) else {0: given} if given else {}).items():
        if not callable(rule) or not (parameter in names or isinstance(parameter, int)):
            problem = f"`gradient` maps the parameters of {name} to functions, and cannot map {parameter!r} to {rule!r}"
            raise refusal("usage", problem)
        position = parameter if isinstance(parameter, int) else names.index(parameter)
        keys: list[int | str] = [position, *names[position : position + 1]]
        gradient.rules.update(dict.fromkeys(keys, functools.partial(_vjp, name, rule, real, position)))
    return gradient


def _vjp(
    name: str, rule: Function, real: inspect.Signature | None, at: int, g: Any, out: Any, /, *args: Any, **kwargs: Any
) -> Any:
    """A rule gets every argument, however the call gave them, and must give a cotangent of its operand's shape."""
    if real is not None:
        (call := real.bind(*args, **kwargs)).apply_defaults()
        args, kwargs = call.args, call.kwargs
    try:
        cotangent = rule(g, out, *args, **kwargs)
    except Fault as fault:
        raise Unknown(f"its rule fails: {fault.message}") from None
    except (Unknown, AnferError) as error:
        raise Unknown(f"its rule cannot be traced: {error}") from None
    except Exception as error:
        raise Unknown(failure_of("its rule", error, rule).diagnostics[0].message) from error
    if cotangent is None:
        raise Unknown(f"its rule for argument {at + 1} returns None")
    operand = (*args, *kwargs.values())[at]
    wanted, found = (getattr(x.node.type, "shape", None) if type(x) is Term else None for x in (operand, cotangent))
    if wanted is not None and found is not None:
        clashes = any(a != 1 and sizes.clash(a, b) for a, b in zip(wanted[::-1], found[::-1]))
        if clashes or len(found) < len(wanted):
            raise Unknown(f"its rule for {operand.node.type} gives {cotangent.node.type}")
    return cotangent


# The decorator as the engine evaluates it from source. A user's rules are code, which is not run, so they are left out.


@declare.function(Effects, path="anfer.kit:Effects", gradient=Gradient(reason="it holds no numbers"))
def _effects(*args: Value, **named: Value) -> Value:
    if not all(map(is_constant, (*args, *named.values()))):
        raise Unknown("the effects are not constants")
    try:
        return Const(Effects(*map(concrete, args), **{name: concrete(value) for name, value in named.items()}))
    except TypeError as error:
        raise Fault(TypeError, "arity", str(error)) from None


@declare.function(primitive, path="anfer:primitive", kind="stateful_eval", splits=(), effects=OPAQUE, raises=always)
def _primitive(
    context: RuleContext,
    *signatures: Value,
    infer: Value = NONE,
    gradient: Value = NONE,
    effects: Value = NONE,
    raises: Value = TRUE,
) -> Value:
    if context.site().building or not all(type(each) is Const for each in signatures):
        raise Unknown("a primitive that is declared while the program runs")
    try:
        declared = tuple(read_signature(concrete(each)) for each in signatures)
    except AnferError as error:
        raise Fault(AnferError, "signature", error.diagnostics[0].message) from None
    known = MAY_ALIAS if effects is NONE else getattr(effects, "value", None)
    contract = Contract("", declared, None, _complete(known) if isinstance(known, Effects) else OPAQUE)
    rules = Gradient(reason="its declaration gives none" if gradient is NONE else _NOT_RUN)
    rule = functools.partial(_decorate, contract, rules, raises is not FALSE)
    return PrimitiveFunction(Primitive("primitive", "own.primitive", stateful_eval=rule, effects=OPAQUE))


def _decorate(contract: Contract, rules: Gradient, raises: bool, context: RuleContext, function: Value) -> Value:
    graph = function.graph if type(function) is Closure else None
    name = graph.name if graph else "function"
    try:
        contract = _checked(evolve(contract, name=name, parameters=_parameters_of(graph) if graph else None))
    except AnferError as error:
        raise Fault(AnferError, "signature", error.diagnostics[0].message) from None
    module = world_of(context).present_module(context)
    body = forget(context, function) if contract.effects.world else ANY
    made = OwnPrimitive(contract, f"{getattr(module, 'name', '')}.{name}", rules, raises, lambda context: body)
    if module is None or graph is None or not module.exports(graph):
        return PrimitiveFunction(made)
    return PrimitiveFunction(module.project.described.named.get(made.path) or made.found_at(module.name, name))


def _parameters_of(graph: Graph) -> inspect.Signature | None:
    if (signature := graph.signature) is None:
        return None
    kinds, only = inspect.Parameter, signature.positional_only
    groups = {
        kinds.POSITIONAL_ONLY: signature.positional[:only],
        kinds.POSITIONAL_OR_KEYWORD: signature.positional[only:],
        kinds.VAR_POSITIONAL: [signature.rest] if signature.rest else [],
        kinds.KEYWORD_ONLY: signature.keyword_only,
        kinds.VAR_KEYWORD: [signature.extra] if signature.extra else [],
    }
    defaults = {n: library_value(d.value) if isinstance(d, Constant) else ANY for n, d in signature.defaults.items()}
    return inspect.Signature(
        [kinds(name, kind, default=defaults.get(name, kinds.empty)) for kind, names in groups.items() for name in names]
    )
