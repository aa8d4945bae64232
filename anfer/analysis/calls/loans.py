"""How a function that is being differentiated gets the containers of its arguments.

It gets copies, unless it changes a container that it can also reach in another way, and so would notice. Then it works
on the caller's own, and the last operand of its `J` is `KEPT` or `RESTORED`, for what becomes of its changes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from attrs import define

from anfer.analysis.heap.store import Address, Store
from anfer.analysis.lattice.order import erase
from anfer.analysis.lattice.values import Array, Const, Many, Ref, Table, Union, Value
from anfer.analysis.machine import Machine
from anfer.analysis.services.interleaving import footprint
from anfer.analysis.services.nodes import retyped
from anfer.ir.graph import Apply, Node

KEPT, RESTORED = "kept", "restored"


def varying(value: Value) -> Value:
    """The value without its floating-point constants. Folding those would lose their gradients."""
    real = type(value) is Const and type(value.value) is float
    if real or (type(value) is Array and value.dtype is not None and value.dtype.kind == "f"):
        return erase(value)
    return value.map(varying)


@define(eq=False, repr=False)
class Loan:
    machine: Machine
    function: Node
    args: Sequence[Node]
    chosen: Sequence[int]  # the positions of the arguments to differentiate by
    call: Hashable  # what tells this call from others when the analysis starts again
    kind: str  # `KEPT`, `RESTORED`, or empty for copies

    @classmethod
    def of(cls, machine: Machine, function: Node, args: Sequence[Node], chosen: Sequence[int]) -> Loan:
        call = machine.span, machine.heap.snapshot(machine.store, [node.type for node in (function, *args)])[0]
        kind = next((kind for kind in (KEPT, RESTORED) if machine.is_refuted((kind, call))), "")
        return cls(machine, function, args, chosen, call, kind)

    @contextmanager
    def given(self, types: Sequence[Value]) -> Iterator[list[Node]]:
        """The arguments for the call, in which those chosen for differentiation are `varying`."""
        machine, args = self.machine, list(self.args)
        before, version = machine.store.fork(), machine.heap.version
        lent = machine.heap.snapshot(before, [args[position].type for position in self.chosen])[1] if self.kind else ()
        for ref in lent:
            machine.overwrite(ref, varying(machine.load(ref)))
        for position, value in zip(self.chosen, types):
            own = varying(args[position].type) if self.kind else machine.materialise(value)
            args[position] = retyped(machine, args[position], own)
        with footprint(machine) as done:
            yield args
        if self.kind == RESTORED:
            for ref in lent:
                machine.overwrite(ref, machine.heap.read(done.before, ref))
        elif not self.kind and machine.heap.version > version:
            self._check_copies(args, done.before, version, done.read)

    def keep_result(self, call: Apply) -> None:
        """What the result holds of the arguments is copied before they are restored."""
        if self.kind == RESTORED:
            call.type = self.machine.materialise(self.machine.export(call.type))

    def _check_copies(self, copies: Sequence[Node], start: Store, version: int, read: set[Address]) -> None:
        """Start again if the function changed a container or its copy, and can reach that container twice."""
        machine, heap = self.machine, self.machine.heap
        pairs = [pair for at in self.chosen for pair in self._pairs(self.args[at].type, copies[at].type, start)]
        changed = [ref for ref, copy in pairs if heap.written.get(copy, 0) > version]
        copied = Counter(ref for ref, _ in pairs)
        shared = {ref for ref, count in copied.items() if count > 1 or ref in read}
        if shared.intersection(changed):
            machine.refute((RESTORED, self.call))
        if any(heap.written.get(ref, 0) > version for ref in copied):
            machine.refute((RESTORED if changed else KEPT, self.call))
        for ref in changed:  # a program notes which containers are one object only if it writes to them
            machine.overwrite(ref, machine.load(ref))

    def _pairs(self, original: Value, copy: Value, store: Store) -> Iterator[tuple[Ref, Ref]]:
        """Each container with its copy, once for each way to it."""
        heap = self.machine.heap
        if type(original) is Ref and type(copy) is Ref:
            yield original, copy
            original, copy = heap.read(store, original), heap.read(store, copy)
        if not copy.refs:
            return
        if type(original) is type(copy) is not Union and len(original.parts) == len(copy.parts):
            repeats = 2 if type(original) in (Many, Table) else 1  # its items may be one object
            for parts in list(zip(original.parts, copy.parts)) * repeats:
                yield from self._pairs(*parts, store)
        else:
            copies = heap.snapshot(store, [copy])[1]
            latest = max(copies, key=lambda ref: heap.written.get(ref, 0))
            yield from ((ref, latest) for ref in heap.snapshot(store, [original])[1])
