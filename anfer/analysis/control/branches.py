"""Conditionals, exits and exceptions. A rule answers whether control goes on to the next application."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from attrs import define

from anfer.analysis.control.narrowing import narrow
from anfer.analysis.engine import CONTROL, Engine
from anfer.analysis.frames import Finding, Step
from anfer.analysis.heap.store import State, Store
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, NEVER, Const, Items, Scope, Value
from anfer.analysis.reporting.faults import Fault
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Result
from anfer.ir.primitive import Primitive

R = TypeVar("R", bound=Callable[..., Step[bool]])


def controls(*primitives: Primitive) -> Callable[[R], R]:
    def attach(rule: R) -> R:
        CONTROL.update(dict.fromkeys(primitives, rule))
        return rule

    return attach


class Branch:
    """Writes to a region. What is narrowed inside it is forgotten outside."""

    def __init__(self, engine: Engine, typed: Graph) -> None:
        self.engine, self.typed, self.outer = engine, typed, engine.region
        self.frame, self.mark = engine.frame, len(engine.frame.narrowed)

    def __enter__(self) -> Graph:
        self.engine.region = self.typed
        return self.typed

    def __exit__(self, *raised: object) -> None:
        self.engine.region, frame = self.outer, self.frame
        while len(frame.narrowed) > self.mark:
            source, node = frame.narrowed.pop()
            frame.env[source] = node


def run_region(engine: Engine, region: Graph, parameters: Sequence[Value] = ()) -> Step[tuple[Graph, State | None]]:
    """The typed region, and its state if it yields."""
    with Branch(engine, Graph()) as typed:
        for parameter, value in zip(region.parameters, parameters):
            engine.frame.env[parameter] = typed.add_parameter(parameter.name, value, parameter.span)
            engine.note_contents(typed.parameters[-1])
        return typed, _close(engine, (yield engine.run(region)))


def _close(engine: Engine, results: Sequence[Node] | None) -> State | None:
    if results is None:
        return None
    engine.emit(core.yield_, results, NEVER)
    return State(tuple([node.type for node in results]), engine.store)


def emit_structured(
    engine: Engine,
    node: Apply,
    args: Sequence[Node],
    regions: Sequence[Graph],
    values: Sequence[Value] = (),
    entry: Store | None = None,
) -> Apply:
    """Emit the typed form of `node`, whose operands were read in the store `entry`, and bind its results."""
    engine.span, after, engine.store = node.span, engine.store, entry or engine.store
    typed = engine.emit(node.primitive, args, NEVER)
    engine.store = after
    typed.type, typed.regions = None, tuple(regions)
    typed.results = tuple([Result(typed, old.name, value, node.span) for old, value in zip(node.results, values)])
    for old, new in zip(node.results, typed.results):
        engine.frame.env[old] = new
        engine.note_contents(new)
    return typed


@controls(core.cond)
def _cond(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    env, undecided_depth = engine.frame.env, engine.undecided_depth
    try:
        answer = yield from engine.truth(args[0].type)
    except Fault as fault:
        engine.span, answer = node.args[0].span if node.args[0].span.line == node.span.line else node.span, None
        engine.fail(fault, core.truth, args)
    if engine.frame.guarded and core.truth.raises([engine.export(args[0].type)]):
        engine.may_raise_here()
    if answer is not None:
        results = yield engine.run(node.regions[not answer])
        env.update(zip(node.results, results or ()))
        return results is not None
    engine.expose(args[0].type)
    entry, jumps, step = engine.store, _jump_count(engine), engine.depth_of_test(args[0])
    regions, states, version = [], {}, engine.heap.version
    frame, breaks = engine.frame, _break_count(engine)
    tests = len(frame.undecided)
    for taken, region in zip((True, False), node.regions):
        engine.store, engine.undecided_depth = entry.fork(), undecided_depth + step
        frame.undecided.append(args[0])
        with Branch(engine, Graph()) as typed:
            yield from narrow(engine, node.args[0], taken, version)
            if state := _close(engine, (yield engine.run(region))):
                states[taken] = state
        regions.append(typed)
    # What follows a branch that may jump away is as unresolved as the branch.
    engine.undecided_depth = undecided_depth + step * (jumped := _jump_count(engine) > jumps)
    if not (jumped or _break_count(engine) > breaks or (frame.guarded and len(states) < 2)):
        del frame.undecided[tests:]
    if not states:
        emit_structured(engine, node, args, regions, [NEVER] * len(node.results))
        engine.emit(core.unreachable, (), NEVER)
        return False
    joined = engine.heap.merge_states(list(states.values()))
    engine.store = joined.store
    emit_structured(engine, node, args, regions, joined.values, entry)
    if len(states) == 1:
        yield from narrow(engine, node.args[0], True in states)
    return True


def _jump_count(engine: Engine) -> int:
    """A `break` adds no doubt: if the rest of the loop ever runs, it runs on this trip."""
    jumps = engine.frame.jumps
    return len(engine.frame.returns) + (len(jumps.continues) if jumps else 0)


def _break_count(engine: Engine) -> int:
    return len(engine.frame.jumps.breaks) if engine.frame.jumps else 0


@controls(core.return_, core.break_, core.continue_, core.raise_, core.unreachable)
def _exit(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    frame, kind = engine.frame, node.primitive
    values = tuple([arg.type for arg in args])
    if kind is core.return_:
        frame.returns.append(State(values, engine.store.fork()))
    elif kind is core.raise_:
        engine.expose(*values)
        if frame.guarded and any(value.holds_references for value in values):
            engine.escape(*values)
            yield engine.settle_escapes()
        engine.may_raise_here()
    elif frame.jumps is not None and kind is not core.unreachable:
        (frame.jumps.breaks if kind is core.break_ else frame.jumps.continues).append(
            State(values, engine.store.fork())
        )
        frame.jumps.latest = args
        if frame.jumps.region is engine.region:
            frame.jumps.carried = args
            return False
        frame.jumps.nested = True
    engine.emit(kind, args, NEVER)
    return False


@define
class Attempt:
    """What came of a region from which exceptions are caught."""

    typed: Graph
    finished: State | None
    raised: Store | None
    jumps: list[tuple[list[State], int]]  # each list of exits, with its length before the region ran
    found: int  # the number of findings before it ran

    def stores(self) -> list[Store]:
        jumped = [state.store for states, start in self.jumps for state in states[start:]]
        return [*([self.finished.store] if self.finished else []), *jumped]


def attempt(engine: Engine, node: Apply, args: Sequence[Node], parameters: Sequence[Value] = ()) -> Step[Attempt]:
    """Run the first region of a `try`, a `finally` or a `with`."""
    frame, region, sets_traps = engine.frame, node.regions[0], node.primitive.sets_traps
    if sets_traps and sets_traps([arg.type for arg in args], ()):
        engine.expect_traps()
    lists = [frame.returns, *([frame.jumps.breaks, frame.jumps.continues] if frame.jumps else [])]
    jumps, found = [(states, len(states)) for states in lists], len(frame.findings)
    guarded, outer = frame.guarded, frame.raised
    frame.guarded, frame.raised = True, None
    typed, finished = yield from run_region(engine, region, parameters)
    raised, frame.guarded, frame.raised = frame.raised, guarded, outer
    return Attempt(typed, finished, raised, jumps, found)


def drop_handled(engine: Engine, start: int, classes: Sequence[Value]) -> None:
    findings = engine.frame.findings
    findings[start:] = [f for f in findings[start:] if not (f.exception and _may_catch(classes, f.exception))]


def _may_catch(classes: Sequence[Value], exception: type[BaseException]) -> bool:
    for value in classes:
        match value:
            case Const(type() as caught):
                if issubclass(exception, caught):
                    return True
            case Items(_, items):
                if _may_catch(items, exception):
                    return True
            case _ if not isinstance(value, Scope):
                return True
    return False


@controls(core.try_)
def _try(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    frame, undecided_depth = engine.frame, engine.undecided_depth
    body = yield from attempt(engine, node, args)
    drop_handled(engine, body.found, [arg.type for arg in args])
    regions, states = [body.typed], [body.finished] if body.finished else []
    found = len(frame.findings)
    for handler in node.regions[1:] if body.raised else ():
        assert body.raised is not None
        engine.store, engine.undecided_depth = body.raised.fork(), undecided_depth + 1
        engine.may_raise_here()
        typed, state = yield from run_region(engine, handler, [ANY])
        regions.append(typed)
        states += [state] if state else []
    if not (body.stores() or frame.guarded or engine.building) and _is_certain(
        frame.findings[body.found : found], undecided_depth
    ):
        states = []  # no handler takes that error, so what follows would only miss what the body was to bind
    if body.stores() or len(regions) > 2:
        del frame.findings[found:]  # a handler is written for a failure that this context may never have
    engine.undecided_depth = undecided_depth + any(len(exits) > start for exits, start in body.jumps)
    emit_structured(engine, node, args[: len(regions) - 1], regions)
    return resume(engine, [state.store for state in states])


def _is_certain(findings: Sequence[Finding], undecided_depth: int) -> bool:
    return any(finding.exception and finding.undecided_depth <= undecided_depth for finding in findings)


def resume(engine: Engine, stores: Sequence[Store]) -> bool:
    if stores:
        engine.store = engine.heap.merge_states([State((), store) for store in stores]).store
    else:
        engine.emit(core.unreachable, (), NEVER)
    return bool(stores)


def clean_up(engine: Engine, body: Attempt, cleanup: Callable[[], Step[bool]]) -> Step[bool]:
    """Run the cleanup for all the ways out of the body at once. They then go on from its store."""
    stores = [*body.stores(), *([body.raised] if body.raised else [])]
    leaving = [states[start:] for states, start in body.jumps]
    for states, start in body.jumps:
        del states[start:]
    engine.store = engine.heap.merge_states([State((), store) for store in stores or [engine.store]]).store.fork()
    if not (yield from cleanup()):
        return False
    for (states, _), held in zip(body.jumps, leaving):
        states += [State(state.values, engine.store.fork()) for state in held]
    if body.raised:
        engine.may_raise_here()
    return True


@controls(core.finally_)
def _finally(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    body = yield from attempt(engine, node, args)
    regions = [body.typed]

    def cleanup() -> Step[bool]:
        typed, state = yield from run_region(engine, node.regions[1])
        regions.append(typed)
        return state is not None

    completes = yield from clean_up(engine, body, cleanup)
    emit_structured(engine, node, args, regions)
    return (yield from finish_normally(engine, body, cleanup, completes))


def finish_normally(engine: Engine, body: Attempt, cleanup: Callable[[], Step[bool]], completes: bool) -> Step[bool]:
    """Run the cleanup again for the body's normal end alone, so that what follows is not blurred by the other ways."""
    if not (completes and body.finished):
        return resume(engine, [])
    engine.store = body.finished.store.fork()
    return resume(engine, [engine.store] if (yield from cleanup()) else [])


def result_type(graph: Graph) -> Value:
    """The join of what a typed function returns."""
    return join_all(node.args[0].type for node in graph.walk() if node.primitive is core.return_)
