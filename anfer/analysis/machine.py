"""The state of an analysis, and what rules may do with it. `engine.Engine` adds evaluation."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from attrs import Factory, define

from anfer import limits
from anfer.analysis.frames import Finding, Frame, Restart, RestartState
from anfer.analysis.heap.exposure import ARRAY_FORM, Exposure, arrays_in, is_data
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import Address, Heap, Store, rename
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.order import as_table, join
from anfer.analysis.lattice.values import (
    ANY,
    UNBOUND,
    Array,
    Cell,
    Const,
    Many,
    Opaque,
    Ref,
    Scope,
    Sealed,
    Table,
    Union,
    Value,
    abstract,
    concrete,
    is_constant,
    is_numeric,
    members,
)
from anfer.analysis.traps import traps_are_set
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.source import NOWHERE, Span

T = TypeVar("T")
NO_TRAPS = "no floating-point error or warning is turned into an exception"


class World:
    """Where real objects get their abstract values. A language's front end refines it."""

    has_sealed = False  # some objects may be `Sealed`

    def elaborate_sealed(self, machine: Any, primitive: Primitive, args: Sequence[Node], keywords: Any) -> Any:
        """The step that evaluates the application, if it uses such an object without letting it escape."""

    def value_of(self, machine: Machine, real: Any) -> Value:
        return self.plain_value(real)

    def cached_result(self, machine: Machine, function: Graph, args: Sequence[Value], computed: Value) -> Value:
        """What a memoized function gives, counting the results that it had stored before the analysis."""
        return computed

    def finish_loop(self, machine: Machine, iterable: Node) -> None:
        """A loop over this typed node has ended."""

    @staticmethod
    def plain_value(real: Any) -> Value:
        if type(real) is np.ndarray:
            return Array(real.dtype, real.shape) if is_numeric(real.dtype) else ANY
        if isinstance(real, Primitive):
            return PrimitiveFunction(real)
        return Closure(real) if isinstance(real, Graph) else abstract(real)


@define(eq=False)
class Machine:
    world: World = Factory(World)
    restart_state: RestartState = Factory(RestartState)
    building: bool = False  # the typed graphs are wanted, and not only the types
    dispatching: bool = False  # a call of a union becomes a branch over direct calls
    by_contents: bool = False  # objects get no identity, as in a finished program
    observer: Callable[[Apply], None] | None = None  # sees every typed application, provisional ones too
    heap: Heap = Factory(Heap)
    store: Store = Factory(Store)
    region: Graph = Factory(Graph)  # typed applications are appended here
    frame: Frame = Factory(lambda self: Frame(self.region), takes_self=True)
    span: Span = NOWHERE
    undecided_depth: int = 0  # undecided branches on the way here
    traps: bool = Factory(lambda self: NO_TRAPS in self.restart_state.refuted or traps_are_set(), takes_self=True)
    trusts_arithmetic: bool = False  # it has taken guarded arithmetic not to raise, since there were no traps
    events: int = 0  # counts what makes an application depend on more than its operands
    losses: dict[Span, str] = Factory(dict)  # where precision was lost, and why
    bound: dict[Slot, Constant | None] = Factory(dict)  # first values of the slots met so far
    objects: dict[int, tuple[Any, Value]] = Factory(dict)  # real objects met so far, by id
    observed: dict[Hashable, tuple[str, Callable[[], Any], Any]] = Factory(dict)  # what, how to read it, the answer
    exposure: Exposure = Factory(Exposure)
    escaping: list[Value] = Factory(list)  # functions and scopes that unknown code got, not yet analysed
    exposed: dict[Graph, None] = Factory(dict)  # functions whose own body may run in the typed program
    read_at: dict[Node, int] = Factory(dict)  # the heap version at which a union was computed
    rechecked: dict[Node, tuple[object, int, Value]] = Factory(dict)  # the latest export, with its cells and version
    # For each value, the objects that its latest export read, what they held, and the export.
    exported: dict[Value, tuple[list[Ref], object, Value]] = Factory(dict)
    exports: dict[Node, tuple[Value, int]] = Factory(dict)  # type by contents, and the heap version it was taken at

    # Nodes.

    def constant(self, real: Any) -> Constant:
        return Constant(real, self.world.value_of(self, real))

    def observe(self, what: str, read: Callable[..., T], *operands: Any) -> T:
        """Ask about real objects. A program is stale once the answer is another object."""
        self.events += 1
        answer = read(*operands)
        self.observed[what, *map(id, operands)] = what, functools.partial(read, *operands), answer
        return answer

    def node_for(self, value: Value) -> Constant:
        """A constant of this type, with the real value if the type tells it."""
        match value:
            case Closure(graph, ()):
                return Constant(graph, value)
            case PrimitiveFunction(primitive):
                return Constant(primitive, value)
            case Scope(namespace):
                return Constant(namespace.real, value)
        return Constant(concrete(value) if is_constant(value) else core.UNNAMED, value)

    def emit(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: tuple[str, ...] = ()) -> Apply:
        """Append an application whose type is already known."""
        node = Apply(primitive, list(args), keywords, self.span, self.region, value)
        if self.building:
            node.args = [self._up_to_date(arg) if arg.type.refs else arg for arg in args]
            self.note_contents(node)
        if type(value) is Union:
            self.read_at[node] = self.heap.version
        self.region.body.append(node)
        if self.observer is not None:
            self.observer(node)
        return node

    def note_contents(self, node: Node) -> None:
        """Typed graphs show objects by their contents, so remember what those are now."""
        if self.building and node.type.refs:
            self.exports[node] = self.export(node.type), self.heap.version

    def _up_to_date(self, node: Node) -> Node:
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

    # Reports.

    def report(self, diagnostic: Diagnostic, exception: type[BaseException] | None = None) -> None:
        self.events += 1
        self.frame.findings.append(Finding(diagnostic, exception, self.undecided_depth))

    def lose(self, reason: str) -> None:
        self.events += 1
        self.losses.setdefault(self.span, reason)

    def refute(self, assumption: Hashable) -> None:
        self.restart_state.refuted.add(assumption)
        raise Restart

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
        """Give an identity to each mutable object that the value holds by its contents."""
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
        """The contents of an object, which are `ANY` once it has escaped. Any other value is its own contents."""
        if type(value) is not Ref:
            return value
        self.touch(value)
        contents = self.heap.read(self.store, value)
        if type(contents) is Union or type(contents) is Sealed:  # a union has escaped on some path
            self.escape(value)
            return ANY
        return contents

    def write(self, ref: Value, contents: Value) -> None:
        """Change an object. An escaped one stays unknown, and passes on what it is given."""
        if type(ref) is not Ref or (old := self.load(ref)) is ANY:
            self.escape(contents)
            return
        contents = contents.map(self.materialise) if any(part.holds_contents for part in contents.parts) else contents
        if contents.weight > limits.VALUE_WEIGHT or contents.depth > limits.VALUE_DEPTH:
            self.unknown("the object is too large to follow", ref, contents)
        else:
            self.overwrite(ref, join(old, contents) if ref.summary else contents)

    def overwrite(self, address: Address, contents: Value) -> None:
        heap = self.heap
        # What a failed application abandons must not refute anything, or the error would go with the assumption.
        if (
            address in heap.watched
            and not self.store.doomed
            and (broken := heap.broken_by(address, heap.read(self.store, address), contents))
        ):
            self.refute(broken)
        self.touch(address)
        self.heap.version += 1
        self.heap.written[address] = self.heap.version
        self.store.put(address, contents)

    def touch(self, address: Address) -> None:
        self.events += 1
        self.frame.touched.add(address)

    def export(self, value: Value, store: Store | None = None) -> Value:
        """The value with each object replaced by its present contents. One that contains itself becomes `ANY`."""
        store = store or self.store
        if value.refs:
            refs, contents, whole = self.exported.get(value) or (list[Ref](), None, ANY)
            if contents == self.heap.read_all(store, refs):
                self.events += 1
                self.frame.touched.update(refs)
            else:
                whole = self._by_contents(value, store, refs := [])
                self.exported[value] = refs, self.heap.read_all(store, refs), whole
            value = whole
        return store.path_facts.view(value) if store.path_facts else value

    def _by_contents(self, value: Value, store: Store, refs: list[Ref]) -> Value:
        """`refs` gains the objects that were read."""
        done: dict[Value, Value] = {}

        def visit(part: Value, depth: int) -> Value:
            if not part.refs:
                return part
            if part not in done:
                done[part] = ANY
                if depth > limits.VALUE_DEPTH:
                    self.lose("the value is nested too deeply to show")
                    return ANY
                if type(part) is Ref:
                    self.touch(part)
                    refs.append(part)
                    contents = self.heap.read(store, part)
                    if Sealed in map(type, members(contents)):
                        return ANY
                    whole = visit(as_table(contents) if type(contents) is Table else contents, depth)
                else:
                    whole = part.rebuild([visit(inner, depth + 1) for inner in part.parts])
                if whole.weight > limits.VALUE_WEIGHT:
                    self.lose("the value is too large to show")
                else:
                    done[part] = whole
            return done[part]

        return visit(value, 0)

    def reach(self, *values: Value) -> Iterator[Value]:
        """Every tracked value that can be reached from these."""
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

    def expose(self, *values: Value) -> None:
        """The typed program hands these values to code that it did not specialize."""
        if self.building:
            self.exposed.update({part.graph: None for part in self.reach(*values) if type(part) is Closure})

    def escape(self, *values: Value) -> None:
        """Unknown code has these values, and may change or call them from now on."""
        for value in values:
            self.exposure.arrays |= arrays_in(value)
        for part in self.reach(*values):
            self.events += 1
            if type(part) is Ref:
                contents = self.heap.read(self.store, part)
                self.exposure.arrays |= arrays_in(contents)
                if contents is not ANY:
                    self.overwrite(part, ANY)
            elif type(part) is Closure:
                self.exposed[part.graph] = None
                self.escaping.append(part)
            elif type(part) is Scope:
                self.escaping.append(part)
            if isinstance(kind := getattr(contents if type(part) is Ref else part, "kind", None), Namespace):
                self.escaping.append(Scope(kind))

    def forget(self, value: Value) -> Value:
        """The value without its objects, which escape."""
        self.escape(*value.refs)
        return rename(value, dict.fromkeys(value.refs, ANY))

    def unknown(self, reason: str, *operands: Value) -> Value:
        """The result of running unknown code on the operands."""
        known = [ref for value in operands for ref in value.refs if self.heap.read(self.store, ref) is not ANY]
        if known or ANY not in operands:  # otherwise the loss was earlier
            self.lose(reason)
        self.run_unknown_code(*operands)
        return ANY

    def run_unknown_code(self, *operands: Value) -> None:
        """It gets the operands, and whatever it can reach in other ways."""
        exposure = self.exposure
        exposure.has_run = True
        self.frame.pinned |= bool(exposure.objects)
        self.escape(*operands, *exposure.objects)
        if exposure.reshapes:
            self._blur_given_arrays()

    def assign_blindly(self, owner: Node, name: str | None) -> None:
        """An attribute is assigned in a way that is not followed. Its name may be unknown too."""
        self.events += 1
        if type(owner.type) is Scope:
            self.give_up_variables(owner.type.namespace, {name})
        elif owner.type is ANY and owner.name != "self":  # which is never a class, a module or a plain array
            self.exposure.assigned.add(name)
            for namespace in list(self.exposure.namespaces):
                self.give_up_variables(namespace, {name})
            if name in ARRAY_FORM:
                self.exposure.reshapes |= self.frame.foreign
                self._blur_given_arrays()

    def hand_over_namespaces(self, arguments: Sequence[Value]) -> None:
        """Unknown code may assign the data of a class or a module that it is given, and any member named beside it."""
        named = {each.value for each in arguments if type(each) is Const and type(each.value) is str}
        for scope in (each for each in arguments if type(each) is Scope):
            self.give_up_variables(scope.namespace, {None})
            self.give_up_variables(scope.namespace, named, definitions=True)

    def _blur_given_arrays(self) -> None:
        self.events += 1
        for array in self.exposure.arrays:
            self.store.path_facts = (self.store.path_facts or PathFacts()).reshaping(array, Array(None, None))

    def admit(self, value: Value) -> Value:
        """Bring in an abstract value from outside, as an argument that predates the analysis."""
        if type(value) is Opaque and isinstance(value.kind, str):
            return ANY
        return (
            self.materialise(value.map(self.admit), older=True)
            if type(value) not in (Many, Table)
            else (self.materialise(value, older=True))
        )

    # Slots.

    def first_value(self, slot: Slot) -> Constant | None:
        if slot not in self.bound:
            self.bound[slot] = first = slot.namespace.initial(self, slot.name)
            if first is not None and slot.volatile:
                self.heap.base[slot] = first.type
        return self.bound[slot]

    def steady_value(self, slot: Slot) -> Constant | None:
        """The quick case of reading a variable: it is bound once, and reaches nothing that can change."""
        first = None if slot.volatile else self.first_value(slot)
        is_shared = self.frame.foreign and first and type(first.type) is Array  # which `read_slot` notes
        return first if first and not (first.type.refs or slot.wild or is_shared) else None

    def read_slot(self, slot: Slot) -> Value:
        """What the variable holds, which may include `UNBOUND`."""
        self.events += 1
        first = self.first_value(slot)
        if slot.volatile:
            self.touch(slot)
            value = self.heap.read(self.store, slot)
        else:
            value = first.type if first else UNBOUND
        if value.refs:
            self.frame.pinned = True
        if self.frame.foreign:
            # This code runs at a time that we do not know, so nothing that can change is known to it.
            slot.shared = True
            self.escape(value) if slot.volatile else self.escape(*value.refs)
            return ANY if slot.volatile or value is UNBOUND else value
        if slot.wild:
            self.lose(f"{slot.name} may be rebound by code that is not followed")
        return ANY if slot.wild else value

    def give_up_variables(self, namespace: Namespace, names: Collection[str | None], definitions: bool = False) -> None:
        """Unknown code may rebind these; None stands for all. Definitions stay, except in a running module."""
        definitions |= type(namespace.real) is ModuleType
        slots = [
            namespace.slot(name) for name in (namespace.names() if names else ()) if None in names or name in names
        ]
        steady = False
        for slot in slots:
            first = self.first_value(slot)
            if not slot.wild and (slot.volatile or (first and (definitions or is_data(first.type)))):
                self.escape(self.read_slot(slot))
                steady |= not slot.volatile
                slot.volatile = slot.wild = True
        if steady:
            raise Restart

    def write_slot(self, slot: Slot, value: Value, defining: bool = False) -> None:
        """Bind a variable. `defining` marks the one binding of a slot that is not volatile."""
        self.events += 1
        if self.frame.foreign:
            slot.wild = True
        if slot.shared or slot.wild:
            self.escape(value)
        if not slot.volatile and defining:
            self.bound[slot] = Constant(slot.namespace.stand_in(slot.name, value), value, slot.name)
            return
        if not slot.volatile:
            slot.volatile = True
            if slot in self.bound:
                raise Restart
        self.first_value(slot)
        self.frame.pinned |= bool(value.refs)
        self.overwrite(slot, ANY if slot.wild else value)
