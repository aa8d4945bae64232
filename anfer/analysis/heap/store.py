"""The contents of mutable objects, along one path of the program.

An object that predates the analysis lives in `Heap.base`, which all paths share. A `Store` holds only what a path
allocated or changed, and is copied on the first write after a fork, so code that mutates nothing pays nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeAlias

from attrs import Factory, define

from anfer import limits
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.path_facts import PathFacts, join_path_facts
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.order import as_table, includes, join
from anfer.analysis.lattice.values import (
    ANY,
    UNBOUND,
    Instance,
    Many,
    Opaque,
    Record,
    Ref,
    Sealed,
    Shaped,
    Table,
    Union,
    Value,
    members,
)

Address: TypeAlias = Ref | Slot
Cells: TypeAlias = dict[Address, Value]
Combine: TypeAlias = Callable[[Value, Value], Value]


@define(eq=False, repr=False)
class Store:
    cells: Cells = Factory(dict)
    path_facts: PathFacts | None = None
    shared: bool = False  # another store has the same `cells`, so they are copied before a write
    doomed: bool = False  # the path has passed an error, and is followed only to find others

    def fork(self) -> Store:
        self.shared = True
        return Store(self.cells, self.path_facts, True, self.doomed)

    def put(self, address: Address, contents: Value) -> None:
        if self.shared:
            self.cells, self.shared = dict(self.cells), False
        self.cells[address] = contents

    def reshape(self, old: Shaped, new: Shaped) -> None:
        self.path_facts = (self.path_facts or PathFacts()).reshaping(old, new)

    def changes(self, before: Store) -> Cells:
        if self.cells is before.cells:
            return {}
        old = before.cells.get
        return {address: contents for address, contents in self.cells.items() if old(address) is not contents}


@define
class State:
    """Some values, with the store in which they make sense."""

    values: tuple[Value, ...]
    store: Store


@define(eq=False, repr=False)
class Watchpoint:
    """An assumption that some objects stay as they are, for as long as `owner` is in use."""

    assumption: Hashable
    owner: Value = ANY
    exact: bool = False  # even a write that keeps the types refutes it
    active: bool = True


@define(eq=False, repr=False)
class Heap:
    """What all paths share, and the lattice operations on their stores."""

    base: Cells = Factory(dict)
    clock: int = 0  # the next address. A *moment* is an earlier reading of it; an object allocated since is *young*
    version: int = 0  # counts writes
    written: dict[Address, int] = Factory(dict)  # the version that each was last written at, on any path
    # For each address its watchpoints, with the fields that matter to each.
    watched: dict[Address, list[tuple[Watchpoint, frozenset[str] | None]]] = Factory(dict)
    watches: dict[Value, list[Watchpoint]] = Factory(dict)  # by owner

    def watch(self, addresses: Iterable[Address], watch: Watchpoint, fields: frozenset[str] | None = None) -> None:
        self.watches.setdefault(watch.owner, []).append(watch)
        for address in addresses:
            same = watch.assumption, watch.owner, fields
            earlier = self.watched.get(address, ())
            kept = [(w, names) for w, names in earlier if w.active and (w.assumption, w.owner, names) != same]
            self.watched[address] = [*kept, (watch, fields)]

    def release(self, owner: Value) -> None:
        for watch in self.watches.pop(owner, ()):
            watch.active = False

    def broken_by(self, address: Address, old: Value, new: Value) -> Hashable:
        """The assumption that a write refutes, if any."""
        for watch, fields in self.watched[address]:
            differs = old is not new and (fields is None or _fields(old, fields) != _fields(new, fields))
            if watch.active and (differs or watch.exact):
                return watch.assumption
        return None

    def fresh(self, summary: bool = False) -> Ref:
        address, self.clock = self.clock, self.clock + 1
        return Ref(address, True) if summary else _object_at(address)

    def read(self, store: Store, address: Address) -> Value:
        return store.cells.get(address) or self.base.get(address) or (UNBOUND if type(address) is Slot else ANY)

    def read_all(self, store: Store, refs: Sequence[Ref]) -> list[Value | None]:
        return list(map(store.cells.get, refs, map(self.base.get, refs)))

    def is_young(self, address: Address, moment: int) -> bool:
        return type(address) is Ref and address.address >= moment and address not in self.base

    def widening_facts(self, widen: Combine) -> Combine:
        """The widening to use. Users' domains override this, to keep their facts."""
        return widen

    def merge(self, a: Store, b: Store, combine: Combine = join, covered: Store | None = None) -> Store:
        """The join of two stores. If `a` is known to cover the store `covered`, only changes from that need a look."""
        merged, like = a.fork(), covered or a
        merged.path_facts, merged.doomed = join_path_facts(a.path_facts, b.path_facts), a.doomed and b.doomed
        if like.cells is not b.cells:
            for address in [*b.changes(like), *(at for at in like.cells if at not in b.cells and at in a.cells)]:
                # An object that only one path allocated does not exist on the other.
                older = type(address) is Slot or address in self.base
                sides = [self.read(side, address) for side in (a, b) if older or address in side.cells]
                contents = combine(sides[0], sides[-1])
                if contents is not self.read(a, address) or not (older or address in a.cells):
                    merged.put(address, contents)
        return merged

    def merge_states(self, states: Sequence[State], combine: Combine = join) -> State:
        if len(states) > 1:
            states = [state for state in states if not state.store.doomed] or states
        if len(states) == 1:
            return states[0]
        values, store = states[0].values, states[0].store
        for state in states[1:]:
            values, store = tuple(map(combine, values, state.values)), self.merge(store, state.store, combine)
        return State(values, store)

    def merge_stores(self, stores: Sequence[Store]) -> Store:
        return self.merge_states([State((), store) for store in stores]).store

    def covers(self, wide: State, narrow: State) -> bool:
        if wide.store.doomed != narrow.store.doomed:
            return narrow.store.doomed
        if join_path_facts(wide.store.path_facts, narrow.store.path_facts) != wide.store.path_facts:
            return False
        if not all(map(includes, wide.values, narrow.values)):
            return False
        return not self.merge(wide.store, narrow.store, _first_if_wider).changes(wide.store)

    def snapshot(self, store: Store, values: Sequence[Value]) -> tuple[Hashable, tuple[Ref, ...]]:
        """A key for the values and all that they reach, which shows aliasing but no address; and the objects."""
        order: dict[Ref, int] = {}
        aliases: list[tuple[int, int]] = []  # which place it is, and which earlier object
        reached, cells, base = list(values), store.cells, self.base
        for value in reached:  # it grows
            for ref in value.refs:
                if ref in order:
                    aliases.append((len(order), order[ref]))
                else:
                    order[ref] = len(order)
                    reached.append(cells.get(ref) or base.get(ref, ANY))
        return (*map(skeleton, reached), *aliases) if order else tuple(values), tuple(order)

    def by_contents(self, store: Store, value: Value, lose: Callable[[str], None]) -> tuple[Value, list[Ref]]:
        """The value with each object replaced by its contents, and those objects. `lose` hears of what is cut off."""
        done: dict[Value, Value] = {}
        refs: list[Ref] = []

        def visit(part: Value, depth: int) -> Value:
            if not part.refs:
                return part
            if part not in done:
                done[part] = ANY  # what an object that contains itself finds
                if depth > limits.VALUE_DEPTH:
                    lose("the value is nested too deeply to show")
                    return ANY
                if type(part) is Ref:
                    refs.append(part)
                    contents = self.read(store, part)
                    if Sealed in map(type, members(contents)):
                        return ANY
                    whole = visit(as_table(contents) if type(contents) is Table else contents, depth)
                else:
                    whole = part.rebuild([visit(inner, depth + 1) for inner in part.parts])
                if whole.weight > limits.VALUE_WEIGHT:
                    lose("the value is too large to show")
                else:
                    done[part] = whole
            return done[part]

        return visit(value, 0), refs

    def reachable_young(self, store: Store, roots: Sequence[Value], moment: int) -> Cells:
        found: Cells = {}
        pending = list(roots)
        for value in pending:
            for ref in value.refs:
                if ref not in found and self.is_young(ref, moment):
                    found[ref] = self.read(store, ref)
                    pending.append(found[ref])
        return found

    def fold(self, state: State, entry: Store, moment: int, names: dict[Hashable, Ref]) -> State:
        """Rename the objects allocated since `entry` after the path that reaches them, and drop those that none does.

        Paths are cut at a fixed length, so a loop or a recursion has finitely many names, and its states converge.
        """
        changes = state.store.changes(entry)
        if not changes:
            return state
        old = {address: contents for address, contents in changes.items() if not self.is_young(address, moment)}
        groups = self._by_path(state.store, [*enumerate(state.values), *zip(old, old.values())], moment)
        renaming: dict[Ref, Ref] = {}
        for path, group in groups.items():
            summary = len(group) > 1 or group[0].summary
            name = names.get((path, summary)) or names.setdefault((path, summary), self.fresh(summary))
            renaming.update(dict.fromkeys(group, name))
        self.watched.update({renaming[ref]: self.watched[ref] for ref in renaming if ref in self.watched})
        young: Cells = {}
        done: dict[Value, Value] = {}
        for ref, name in renaming.items():
            contents = rename(self.read(state.store, ref), renaming, done)
            young[name] = join(young[name], contents) if name in young else contents
        cells = entry.cells | {at: rename(contents, renaming, done) for at, contents in old.items()} | young
        return State(
            tuple(rename(value, renaming) for value in state.values),
            Store(cells, state.store.path_facts, False, state.store.doomed),
        )

    def _by_path(self, store: Store, roots: Sequence[tuple[Hashable, Value]], moment: int) -> dict[Hashable, list[Ref]]:
        groups: dict[Hashable, list[Ref]] = {}
        seen: set[Ref] = set()
        pending: list[tuple[tuple[Hashable, ...], Value]] = [((root,), value) for root, value in roots if value.refs]
        for path, value in pending:
            if type(value) is not Ref:
                apart = type(value) not in (Union, Many, Table) and len(path) <= limits.GROWING_DEPTH
                pending += [((*path, i) if apart else path, part) for i, part in enumerate(value.parts) if part.refs]
            elif value not in seen and self.is_young(value, moment):
                seen.add(value)
                contents = self.read(store, value)
                kind = dict if type(contents) in (Record, Table) else getattr(contents, "kind", None)
                groups.setdefault((path, kind), []).append(value)
                pending.append(((*path, None) if len(path) <= limits.GROWING_DEPTH else path, contents))
        return groups


@remembered
def _object_at(address: int) -> Ref:
    return Ref(address, False)


@remembered
def skeleton(value: Value) -> Value:
    """Equal for values that differ only in their addresses."""
    if type(value) is Ref:
        return Ref(-1, value.summary)
    if not value.refs:
        return value
    parts = tuple(map(skeleton, value.parts))
    return Opaque(Union, parts) if type(value) is Union else value.rebuild(parts)


def _fields(contents: Value, names: frozenset[str]) -> object:
    if type(contents) is not Instance:
        return contents
    return [pair for pair in zip(contents.names, contents.values) if pair[0] in names]


def _first_if_wider(a: Value, b: Value) -> Value:
    return a if includes(a, b) else b


def rename(value: Value, renaming: Mapping[Ref, Value], done: dict[Value, Value] | None = None) -> Value:
    """`done` remembers the answers for one renaming, since many objects may hold the same large union."""
    if not value.refs:
        return value
    if type(value) is Ref:
        return renaming.get(value, value)
    done = {} if done is None else done
    if value not in done:
        done[value] = value.rebuild([rename(part, renaming, done) for part in value.parts])
    return done[value]
