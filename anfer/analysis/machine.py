"""The state of an analysis, and the primitive operations on it. They evaluate nothing: `Engine` adds that."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from attrs import Factory, define

from anfer import limits
from anfer.analysis.context import Keywords, RuleContext, Site, Step
from anfer.analysis.frames import NO_TRAPS, Finding, Frame, Restart, RestartState, Summary
from anfer.analysis.heap.exposure import Exposure, arrays_in
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.heap.store import Address, Heap, Store
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import (
    ANY,
    Array,
    Cell,
    Instance,
    Many,
    NamespaceValue,
    Opaque,
    Ref,
    Sealed,
    Table,
    Union,
    Value,
    concrete,
    is_constant,
)
from anfer.analysis.policies import CallPolicy, DomainPolicy, ReportingPolicy, UnknownCodePolicy
from anfer.analysis.world import World
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.source import NOWHERE, Span


class Recorder(Protocol):
    def follow(self, region: Graph) -> Iterator[Apply]: ...
    def call(self, callee: Graph, span: Span, result: Value) -> None: ...


@define(eq=False, repr=False, init=False)
class Machine(RuleContext):
    # How it was set up.
    world: World = Factory(World)
    restart_state: RestartState = Factory(RestartState)
    building: bool = False  # the typed graphs are wanted, and not only the types
    dispatching: bool = False  # a call of a union becomes a branch over direct calls
    by_contents: bool = False  # objects get no identity, as in a finished program
    identifies_sizes: bool = False  # unknown sizes get identities, which a typed program could not keep apart
    observer: Callable[[Apply], None] | None = None  # sees every typed application, provisional ones too
    recorder: Recorder | None = None
    call_policy: CallPolicy = Factory(CallPolicy)
    reporting_policy: ReportingPolicy = Factory(ReportingPolicy)
    unknown_code_policy: UnknownCodePolicy = Factory(UnknownCodePolicy)
    domain_policy: DomainPolicy = Factory(DomainPolicy)

    # Where it stands.
    events: int = 0  # counts uses of anything but the operands' types. An application that adds none is cached
    heap: Heap = Factory(lambda self: self.domain_policy.start(self), takes_self=True)
    store: Store = Factory(Store)
    region: Graph = Factory(Graph)  # typed applications are appended here
    frame: Frame = Factory(lambda self: Frame(self.region), takes_self=True)
    span: Span = NOWHERE
    undecided_depth: int = 0  # undecided branches on the way here
    differentiating: bool = False  # the applications that are being written will get a reverse pass
    steps: int = 0  # applications evaluated so far
    last_identity: int = 0  # the serial of the youngest size
    repeats: int = 1  # how often the enclosing loops may have the present code analysed

    # What it has assumed and met.
    traps: bool = Factory(lambda self: NO_TRAPS in self.restart_state.refuted or OPS.traps_are_set(), takes_self=True)
    trusts_arithmetic: bool = False  # it has taken arithmetic in a `try` not to raise, since there were no traps
    presumes_small_integers: bool = False
    transforms: bool = False  # a J-transformed function was called
    losses: dict[Span, str] = Factory(dict)  # where precision was lost, and why
    lessons: dict[str, tuple[Size, Span]] = Factory(dict)  # the size that each identity was last taught, and where
    bound: dict[Slot, Constant | None] = Factory(dict)  # first values of the slots met so far
    objects: dict[int, tuple[Any, Value]] = Factory(dict)  # real objects met so far, by id
    observed: dict[Hashable, tuple[str, Callable[[], Any], Any]] = Factory(dict)  # what, how to read it, the answer
    exposure: Exposure = Factory(Exposure)
    escaping: list[Value] = Factory(list)  # functions and namespaces that unknown code got, not yet analysed
    exposed: dict[Graph, None] = Factory(dict)  # functions whose own body may run in the typed program
    read_at: dict[Node, int] = Factory(dict)  # the heap version at which a union was computed

    # Exports: values with their objects replaced by their contents.
    export_cache: dict[Value, tuple[list[Ref], object, Value]] = Factory(dict)  # objects, their contents, export
    exports: dict[Node, tuple[Value, int]] = Factory(dict)  # of a node where it was made, with the heap version
    rechecked: dict[Node, tuple[object, int, Value]] = Factory(dict)  # at its latest use, with the cells and version

    # Calls.
    summaries: dict[Hashable, list[Summary]] = Factory(dict)
    running: dict[Graph, list[Summary]] = Factory(dict)  # the unfinished calls of each function
    provisional: list[Summary] = Factory(list)  # finished, but with the answer so far of an unfinished recursion
    contexts: dict[Graph, int] = Factory(dict)  # how many summaries each function has had
    consulted: set[Graph] = Factory(set)  # whose summary environments have been read
    prepared: set[Graph] = Factory(set)  # lowered, and with their constants typed
    noted: dict[Hashable, Node | None] = Factory(dict)  # what one application has left for a later one
    first_yields: dict[Graph, Value] = Factory(dict)  # by typed generator

    # What `Engine` adds, besides the rest of `RuleContext`.

    @abstractmethod
    def run(self, region: Graph) -> Step[list[Node] | None]:
        """Evaluate a region or a function's body. Gives what it yields, or None if control leaves another way."""

    @abstractmethod
    def settle_escapes(self) -> Step[None]:
        """Account for what unknown code may do with the functions and namespaces in `escaping`."""

    # The present application.

    def site(self) -> Site:
        self.events += 1
        place = self.span, self.frame.typed.origin, self.frame.jumps is not None, self.frame.foreign
        return Site(*place, self.building, self.dispatching, self.differentiating, self.by_contents)

    @contextmanager
    def reversing(self, differentiating: bool) -> Iterator[None]:
        outer, self.differentiating = self.differentiating, differentiating
        try:
            yield
        finally:
            self.differentiating = outer

    # Nodes.

    def constant(self, real: Any) -> Constant:
        self.events += 1
        return Constant(real, self.world.value_of(self, real))

    def node_for(self, value: Value) -> Constant:
        match value:
            case Closure(graph, ()):
                return Constant(graph, value)
            case PrimitiveFunction(primitive):
                return Constant(primitive, value)
            case NamespaceValue(namespace):
                return Constant(namespace.real, value)
        return Constant(concrete(value) if is_constant(value) else core.UNNAMED, value)

    def emit(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords = ()) -> Apply:
        node = Apply(primitive, list(args), keywords, self.span, self.region, value)
        if self.domain_policy.has_facts:
            self.domain_policy.transfer(node)
        if self.building:
            node.args = [self._up_to_date(arg) if arg.type.refs else arg for arg in args]
            self.note_contents(node)
        if type(node.type) is Union:
            self.read_at[node] = self.heap.version
        self.region.body.append(node)
        if self.observer is not None:
            self.observer(node)
        return node

    def residualize(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords = ()) -> Apply:
        self.expose(*[arg.type for arg in args])
        node = self.emit(primitive, args, value, keywords)
        node.unresolved = True
        self.may_raise_here()
        return node

    def note_contents(self, node: Node) -> None:
        """Typed graphs show objects by their contents, so remember what those are now."""
        if self.building and node.type.refs:
            self.exports[node] = self.export(node.type), self.heap.version

    def _up_to_date(self, node: Node) -> Node:
        """The node, or an `assume` of it if its objects have changed their types since it was made."""
        if node not in self.exports:
            if type(node) is Constant:  # constants are shared between uses, and their contents may differ
                node = Constant(node.value, node.type, node.name)
            self.note_contents(node)
        shown, version = self.exports[node]
        if type(shown) is Opaque and shown.kind is Cell:  # nothing relies on what a cell's type says it holds
            return node
        if version == self.heap.version:
            return node
        cells, checked, present = self.rechecked.get(node, (None, -1, shown))
        if cells is not self.store.cells or checked != self.heap.version:
            present = self.export(node.type)
            self.rechecked[node] = self.store.cells, self.heap.version, present
        if present is shown:
            return node
        assumed = Apply(core.assume, [node], (), self.span, self.region, node.type, node.name)
        self.exports[assumed] = present, self.heap.version
        self.region.body.append(assumed)
        return assumed

    @contextmanager
    def writing_to(self, region: Graph) -> Iterator[Graph]:
        outer, self.region = self.region, region
        try:
            yield region
        finally:
            self.region = outer

    # Reports and assumptions.

    def report(self, diagnostic: Diagnostic, exception: type[BaseException] | None = None) -> None:
        self.events += 1
        self.frame.findings.append(Finding(diagnostic, exception, self.undecided_depth))

    def lose(self, reason: str) -> None:
        """Note a loss of precision, for whoever asks why a type is `Any`."""
        self.events += 1
        self.losses.setdefault(self.span, reason)

    def refute(self, assumption: Hashable, relied_on: bool = True) -> None:
        self.events += 1
        self.restart_state.refuted.add(assumption)
        if relied_on:
            raise Restart

    def is_refuted(self, assumption: Hashable) -> bool:
        self.events += 1
        return assumption in self.restart_state.refuted

    def expect_traps(self) -> None:
        self.events += 1
        if self.trusts_arithmetic:
            self.refute(NO_TRAPS)
        self.traps = True

    def may_raise_here(self, store: Store | None = None) -> None:
        frame = self.frame
        if frame.guarded:
            store = (store or self.store).fork()
            covered = frame.noted[1] if frame.noted and frame.noted[0] is frame.raised else None
            frame.raised = self.heap.merge(frame.raised, store, covered=covered) if frame.raised else store
            frame.noted = frame.raised, store

    # Objects.

    def allocate(self, contents: Value, summary: bool = False) -> Value:
        self.events += 1
        if self.by_contents:
            return contents
        ref = self.heap.fresh(summary)
        self.store.put(ref, contents)
        return ref

    def materialise(self, value: Value, summary: bool = False, older: bool = False) -> Value:
        """With `older`, the objects are taken to predate the analysis."""
        if not value.holds_contents or self.by_contents:
            return value
        repeated = summary or type(value) in (Many, Table)
        value = value.map(lambda part: self.materialise(part, repeated, older))
        if not value.mutable:
            return value
        if not older:
            return self.allocate(value, summary)
        ref = self.heap.fresh(summary)
        self.heap.base[ref] = value
        return ref

    def load(self, value: Value) -> Value:
        if type(value) is not Ref:
            return value
        self.touch(value)
        contents = self.heap.read(self.store, value)
        if (
            type(contents) is Union or type(contents) is Sealed
        ):  # a union of contents means that it escaped on some path
            self.escape(value)
            return ANY
        return contents

    def write(self, ref: Value, contents: Value) -> None:
        if type(ref) is not Ref or (old := self.load(ref)) is ANY:
            self.escape(contents)
            return
        contents = contents.map(self.materialise) if any(part.holds_contents for part in contents.parts) else contents
        if contents.weight > limits.VALUE_WEIGHT or contents.depth > limits.VALUE_DEPTH:
            self.unknown("the object is too large to follow", ref, contents)
        else:
            self.overwrite(ref, join(old, contents) if ref.summary else contents)

    def overwrite(self, address: Address, contents: Value) -> None:
        """A strong update."""
        heap, store = self.heap, self.store
        # A write after an error refutes nothing. The analysis would start again knowing less, and miss that error.
        is_watched = address in heap.watched and not store.doomed
        if is_watched and (broken := heap.broken_by(address, heap.read(store, address), contents)):
            self.refute(broken)
        self.touch(address)
        heap.version += 1
        heap.written[address] = heap.version
        store.put(address, contents)

    def touch(self, address: Address) -> None:
        self.events += 1
        self.frame.touched.add(address)

    def export(self, value: Value, store: Store | None = None) -> Value:
        store = store or self.store
        if value.refs:
            refs, contents, whole = self.export_cache.get(value) or (list[Ref](), None, ANY)
            if contents != self.heap.read_all(store, refs):
                whole, refs = self.heap.by_contents(store, value, self.lose)
                self.export_cache[value] = refs, self.heap.read_all(store, refs), whole
            self.events += 1
            self.frame.touched.update(refs)
            value = whole
        return store.path_facts.view(value) if store.path_facts else value

    def reach(self, *values: Value) -> Iterator[Value]:
        found = [value for value in dict.fromkeys(values) if value.holds_references]
        seen = set(found)
        for value in found:
            parts = value.parts
            if type(value) is Ref:
                self.touch(value)
                parts = (self.heap.read(self.store, value),)
            elif type(value) is Closure and value.captured is None:
                parts = self.restart_state.environments[value.graph]
            yield value
            for part in parts:
                if part.holds_references and part not in seen:
                    seen.add(part)
                    found.append(part)

    def item_of(self, iterable: Value, item: Value) -> Value:
        return self.domain_policy.item_of(iterable, item)

    # Unknown code.

    def expose(self, *values: Value) -> None:
        if self.building:
            self.exposed.update({part.graph: None for part in self.reach(*values) if type(part) is Closure})

    def escape(self, *values: Value) -> None:
        self.unknown_code_policy.escape(values)
        self.domain_policy.escape(values)
        for value in values:
            self.exposure.arrays |= arrays_in(value)
        for part in self.reach(*values):
            self.events += 1
            if type(part) is Ref:
                contents = self.heap.read(self.store, part)
                self.exposure.arrays |= arrays_in(contents)
                if contents is not ANY and not (type(contents) is Instance and contents.kind.is_steady):
                    self.overwrite(part, ANY)
            elif type(part) is Closure:
                self.exposed[part.graph] = None
                self.escaping.append(part)
            elif type(part) is NamespaceValue:
                self.escaping.append(part)
            if isinstance(kind := getattr(contents if type(part) is Ref else part, "kind", None), Namespace):
                self.escaping.append(NamespaceValue(kind))

    def unknown(self, reason: str, *operands: Value) -> Value:
        self.domain_policy.unknown()
        known = [ref for value in operands for ref in value.refs if self.heap.read(self.store, ref) is not ANY]
        if known or ANY not in operands:  # otherwise the loss was earlier
            self.lose(reason)
        self.run_unknown_code(*operands)
        return ANY

    def run_unknown_code(self, *operands: Value) -> None:
        """It gets the operands, and whatever it can reach in other ways."""
        exposure = self.exposure
        exposure.has_run = True
        self.frame.address_dependent |= bool(exposure.objects)
        self.escape(*operands, *exposure.objects)
        if exposure.reshapes:
            self.forget_given_arrays()

    def forget_given_arrays(self) -> None:
        """Each array that unknown code has been given may now have any dtype and shape."""
        self.events += 1
        for array in self.exposure.arrays:
            self.store.reshape(array, Array(None, None))


def machine_of(context: RuleContext) -> Machine:
    """The whole state, for a service or a front end. The present application may now depend on any of it."""
    machine: Machine = context  # type: ignore[assignment]
    machine.events += 1
    return machine
