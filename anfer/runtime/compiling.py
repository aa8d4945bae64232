"""From a function to a `Program`."""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve

from anfer import limits
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.values import Value, inside
from anfer.analysis.specializer import result_type
from anfer.analysis.terms import declared
from anfer.backend.outside import Outside
from anfer.ir import core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, functions, link_users
from anfer.jobs import working
from anfer.libraries import OWN_GRADIENTS
from anfer.runtime.assumptions import Dependency, assumptions_of
from anfer.runtime.entry_points import analyse, entry_point_of
from anfer.runtime.program import Program
from anfer.runtime.reanalysis import as_program
from anfer.runtime.state import LastingState


def specialize(fn: Any, /, *args: Any, domains: Sequence[Any] = (), **kwargs: Any) -> Program:
    """A typed program for these arguments, with one graph for each typing of each function, not yet rewritten."""
    return build(fn, args, kwargs, None, domains=domains)


def optimize(
    fn: Any,
    /,
    *args: Any,
    rules: Iterable[Any] = (),
    passes: Sequence[str] | None = None,
    domains: Sequence[Any] = (),
    **kwargs: Any,
) -> Program:
    """The specialized program after the standard passes, or those named in `passes`, and the user's `rules`."""
    options = {"rules": rules if hasattr(rules, "__len__") else tuple(rules), "passes": passes}
    return build(fn, args, kwargs, options, domains=domains)


def lower(program: Program, legal: Iterable[Any] | None = None) -> Program:
    """The program in `legal` operations, loops and branches, with no calls, containers or writes.

    By default the core array operations are legal. Any other op is decomposed, or refused at its line.
    """
    from anfer.backend.legalize import legalize
    from anfer.ops import array
    from anfer.optimizer import optimize_graph

    if not isinstance(program, Program):
        raise refusal("usage", f"a Program is needed, not {type(program).__name__}; see `anfer.optimize`")
    with working():
        (lowered := program.copy()).expand()
        optimize_graph(lowered.graph, passes=["fold", "tuples", "dead"])
        lowered.graph = legalize(lowered.graph, array.operations() if legal is None else set(map(declared, legal)))
        optimize_graph(lowered.graph, passes=["dead", "common", "hoist"])
    lowered.changed()
    lowered.result, lowered.several_results, lowered.report = result_type(lowered.graph), False, None
    return lowered


def parse_ir(text: str, path: str = "<text IR>") -> Program:
    """The program that printed this text. What it names is imported when it is first called."""
    from anfer.ir_text import read_ir

    return program_of(read_ir(text, path))


def program_of(entry: Graph) -> Program:
    transforms = any(node.primitive is core.J for function in functions(entry) for node in function.walk())
    from anfer.runtime.several_results import join_results

    with working():
        several_results = join_results(entry)
    return Program(entry, result_type(entry), transforms=transforms, several_results=several_results)


def build(
    fn: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    options: Mapping[str, Any] | None,
    changed: Sequence[Dependency] = (),
    domains: Sequence[Any] = (),
    for_call: bool = False,
) -> Program:
    """`options` are the optimizer's; with None it does not run. `changed` is what made earlier programs stale.

    A program that is made `for_call` keeps an operation that must fail, if the call may get by without reaching it.
    """
    with working(), _pointing_to_own_gradients(fn, [*args, *kwargs.values()]):
        fn = as_program(fn)
        if isinstance(fn, Program) and not (args or kwargs):
            return _optimized(fn.copy(functools.partial(build, fn, (), {}, options)), options)
        counts = Counter(dependency.what for dependency in changed)
        volatile = {
            dependency.what: dependency
            for dependency in changed
            if counts[dependency.what] > 1 and not callable(dependency.read())
        }
        analysed = functools.partial(_analysed, fn, args, kwargs, options, changed, domains, for_call)
        if volatile:
            # First try knowing only the types of the volatile globals. That fails if a value was needed, to prove a
            # branch dead or for a gradient.
            with contextlib.suppress(AnferError):
                return _optimized(analysed([*volatile.values()]), options)
        return _optimized(analysed(()), options)


@contextlib.contextmanager
def _pointing_to_own_gradients(*given: Any) -> Iterator[None]:
    """Where a refused gradient concerns a library that has its own, say so."""
    try:
        yield
    except AnferError as error:
        for at, each in enumerate(error.diagnostics):
            if each.code in ("not-differentiable", "unknown-code"):
                packages = {type(part).__module__.partition(".")[0] for part in _parts(given)}
                notes = [n for name, n in OWN_GRADIENTS.items() if name in packages or name in each.span.source.text]
                error.diagnostics[at] = evolve(each, notes=(*each.notes, *notes))
        raise


def _parts(real: Any, depth: int = limits.GROWING_DEPTH) -> list[Any]:
    inner = real.values() if type(real) is dict else real if type(real) in (list, tuple) else ()
    return [real, *(part for each in inner if depth for part in _parts(each, depth - 1))]


def _optimized(program: Program, options: Mapping[str, Any] | None) -> Program:
    if options is not None:
        from anfer.optimizer import optimize_graph

        program.expand()
        program.report = optimize_graph(program.graph, **options)
        program.several_results |= "flatten" in program.report.passes
        if not program.report.passes.keys().isdisjoint(("rules", "rounding")):
            program.original = None
        program.assumptions = program.assumptions.without_traps()
    return program


def _analysed(
    fn: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    options: Mapping[str, Any] | None,
    changed: Sequence[Dependency],
    domains: Sequence[Any],
    for_call: bool,
    volatile: Sequence[Dependency],
) -> Program:
    entry_point, examples = entry_point_of(fn), [*args, *kwargs.values()]
    state = LastingState(entry_point.examples, volatile)
    for _ in range(limits.STATE_ROUNDS):
        run = analyse(
            state.around(entry_point),
            args,
            kwargs,
            lambda run: for_call and run.may_return,
            building=True,
            domains=domains,
        )
        parameters = [entry_point.examples.describe(run.engine, example, False) for example in examples]
        if entry_point.world is not entry_point.examples or not state.widen(run.engine, parameters):
            break
    else:
        raise refusal("limit", f"the types of the globals that {entry_point.name} changes do not settle")
    entry, in_order = _without_wrapper(run.engine.region)
    assumptions = assumptions_of(run.engine, fn, parameters, entry)
    assumptions = assumptions.without_traps() if run.engine.trusts_arithmetic else assumptions
    assumptions.changed = changed
    # To be made again it needs only the types of plain data, and should not keep the arrays alive.
    kept = [
        value if _is_plain(value) and not (assumptions.strict and value.holds_contents) else example
        for value, example in zip(run.parameters, examples)
    ]
    again = functools.partial(build, fn, domains=domains, for_call=True)
    remake = functools.partial(again, kept[: len(args)], dict(zip(kwargs, kept[len(args) :])), options)
    count, names = len(args), tuple(kwargs)

    def retype(given: Sequence[Any]) -> Program:
        return again(given[:count], dict(zip(names, given[count:])), options)

    return Program(
        entry,
        run.result,
        assumptions,
        outside=Outside.of(run.engine, entry),
        keyword_only=0 if in_order else len(kwargs),
        transforms=run.engine.transforms,
        original=None if fn is entry_point else (fn, names),
        remake=None if fn is entry_point else remake,
        retype=retype,
    )


def _is_plain(value: Value) -> bool:
    """Whether it mentions none of the user's classes, which belong to one analysis, and no function."""
    parts = [
        part for part in inside(value) if isinstance(part, Function) or not isinstance(getattr(part, "kind", int), type)
    ]
    return not (value.holds_references or parts)


def _without_wrapper(wrapper: Graph) -> tuple[Graph, bool]:
    """The analysis writes an entry that only calls the function.

    Gives an entry without that call if it can, and whether the entry has the function's parameters.
    """
    *before, end = wrapper.body
    call = before.pop() if before else None
    if call is None or call.primitive is not core.call or end.args not in ([], [call]):
        return wrapper, False
    head, *operands = call.args
    if type(head) is not Constant or type(callee := head.value) is not Graph or not isinstance(callee.origin, Graph):
        return wrapper, False
    for operand, parameter in zip(operands, callee.parameters):
        if type(operand) is Parameter:
            operand.name = operand.name or parameter.name
    given = [operand for operand in operands if type(operand) is Parameter]
    in_order = not before and given == wrapper.parameters == operands[: len(given)]
    if in_order and len(given) == len(operands):
        callee.name = wrapper.name
        return callee, True
    wrapper.span = callee.span
    if not any(_calls(node, callee) for function in functions(callee) for node in function.walk()):
        values: dict[Node, Node] = dict(zip(callee.parameters, operands))
        for node in callee.walk():
            node.args = [values.get(arg, arg) for arg in node.args]
        for operand, parameter in zip(operands, callee.parameters):
            if type(operand) is Apply:
                operand.name = operand.name or parameter.name
        wrapper.body, wrapper.origin = [*before, *callee.body], callee.origin
        link_users(wrapper)
    return wrapper, in_order


def _calls(node: Apply, callee: Graph) -> bool:
    return any(type(arg) is Constant and arg.value is callee for arg in node.args)
