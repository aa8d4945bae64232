"""What the optimizer knows of Python's own objects."""

from collections.abc import Callable
from typing import Any

from anfer.analysis.constants import constant as literal
from anfer.analysis.core_rules import is_exact_key
from anfer.analysis.lattice.values import Items, Record, Value
from anfer.ir import core
from anfer.ir.graph import Apply, Node, member_name
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.regions import without_assumptions
from anfer.ir.traits import Trait
from anfer.ops.python.objects.classes import make_record, new_object, store_field
from anfer.optimizer.dataflow.kinds import is_tuple
from anfer.optimizer.editing import make
from anfer.optimizer.passes.forwarding import Contents
from anfer.optimizer.passes.structure_rules import slot
from anfer.optimizer.rewriting.rules import Identity, Match
from anfer.optimizer.rewriting.vocabulary import constant, rest, var, with_extras


def _display_items(value: Node) -> list[Node] | None:
    """The operands of the display that made this tuple, or this list if no other code has seen it."""
    made = without_assumptions(value)
    return made.args if type(made) is Apply and made.primitive in (core.make_tuple, core.passing_list) else None


class _List(Contents):
    def __init__(self, made: Apply) -> None:
        self.items = list(made.args)

    def _position(self, index: Node) -> int | None:
        at = getattr(index.type, "value", None)
        return at if type(at) is int and -len(self.items) <= at < len(self.items) else None

    def load(self, node: Apply) -> Node | None:
        if node.primitive.key == "list_getitem" and (at := self._position(node.args[1])) is not None:
            return self.items[at]
        if node.primitive.key == "builtins.tuple" and is_tuple(node.type):
            return make(core.make_tuple, self.items, node.type, node)
        return (
            literal(len(self.items)) if Trait.MEASURES in node.primitive.traits and node.primitive.run is len else None
        )

    def store(self, node: Apply) -> Node | None:
        match node.primitive.key, node.args[1:]:
            case "list.append", [item]:
                self.items.append(item)
            case "list.extend", [more] if (items := _display_items(more)) is not None:
                self.items += items
            case "list_setitem", [index, item] if (at := self._position(index)) is not None:
                self.items[at] = item
            case "list.reverse", []:
                self.items.reverse()
            case "list.insert", [index, item] if type(at := getattr(index.type, "value", None)) is int:
                self.items.insert(max(-len(self.items), min(at, len(self.items))), item)
            case "list.pop", given if (at := self._position(given[0] if given else literal(-1))) is not None:
                return self.items.pop(at)
            case _:
                return None
        return literal(None)

    def rebuild(self, made: Apply) -> tuple[list[Node], Value]:
        return list(self.items), Items(list, tuple([item.type for item in self.items]))


class _Dict(Contents):
    def __init__(self, made: Apply) -> None:
        self.entries = {key.type: (key, value) for key, value in zip(made.args[::2], made.args[1::2])}

    def load(self, node: Apply) -> Node | None:
        if node.primitive.key not in ("dict_getitem", "dict.get") or not is_exact_key(key := node.args[1].type):
            return None
        if key in self.entries:
            return self.entries[key][1]
        return (*node.args[2:], literal(None))[0] if node.primitive.key == "dict.get" else None

    def store(self, node: Apply) -> Node | None:
        match node.primitive.key, node.args[1:]:
            case "dict_setitem", [key, value] if is_exact_key(key.type):
                self.entries[key.type] = key, value
                return literal(None)
            case "dict.pop", [key, *_] if key.type in self.entries:
                return self.entries.pop(key.type)[1]
        return None

    def rebuild(self, made: Apply) -> tuple[list[Node], Value]:
        values = tuple([value.type for _, value in self.entries.values()])
        return [node for entry in self.entries.values() for node in entry], Record(tuple(self.entries), values)


class _Fields(Contents):
    def __init__(self, made: Apply) -> None:
        self.fields = dict(zip(made.keywords, made.args[1:]))

    def load(self, node: Apply) -> Node | None:
        return self.fields.get(member_name(node.args)) if node.primitive is core.field else None

    def store(self, node: Apply) -> Node | None:
        if node.primitive not in (core.set_field, store_field):
            return None
        self.fields[member_name(node.args)] = node.args[2]
        return literal(None)


CONTAINERS: dict[Primitive, Callable[[Apply], Contents | None]] = {
    core.make_list: _List,
    core.make_dict: lambda made: _Dict(made) if all(is_exact_key(key.type) for key in made.args[::2]) else None,
    new_object: _Fields,
    make_record: _Fields,
}


def _field_of_named_tuple(match: Match) -> Node | None:
    whole = match.root.args[0]
    made, at = without_assumptions(whole), slot(whole, match["i"])
    return made.args[1 + at] if isinstance(made, Apply) and at is not None else None


def _joined(match: Match, left: Any, right: Any) -> Any:
    return (*left, *right) if is_tuple(match.type) and not match.root.unresolved else None


RULES = [
    Identity(
        lambda cls, i: core.tuple_getitem(with_extras(make_record(cls)), i),
        _field_of_named_tuple,
        name="field of a named tuple",
    ),
    Identity(
        lambda *items: BY_KEY["sequence_slice"](core.make_tuple(*items), var("part", constant())),
        lambda items, part: tuple(items[part]) if isinstance(part, slice) else None,
        name="slice of make_tuple",
    ),
    Identity(lambda: core.make_tuple(rest("left")) + core.make_tuple(rest("right")), _joined, name="sum of tuples"),
]
