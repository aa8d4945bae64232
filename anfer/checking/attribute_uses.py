"""What a text does to attributes and to classes, by their names alone. It tells what may become of an object."""

from __future__ import annotations

import ast
import enum
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from attrs import Factory, define

from anfer.ops.python.objects.data_model import mangled
from anfer.ops.python.objects.definitions import last_name

EVERY_NAME = "*"
_ONLY_READ = frozenset({"enumerate", "len", "list", "max", "min", "print", "reversed", "sorted", "sum", "tuple", "zip"})
_READING_METHODS = frozenset({"copy", "count", "get", "index", "items", "keys", "values"})
_LAYOUT = frozenset({"shape", "dtype", "data"})  # assigning one of these changes an array's type


class Use(enum.Enum):
    READ = "x.a[0] or x.a()"
    SHARED = "f(x.a), or anything else by which a container may change"
    ITEM_UPDATED = "x.a[0] += 1"
    UPDATED = "x.a += 1"
    ADJUSTED = "x.a = x.a + 1"
    ASSIGNED = "x.a = 1"
    DEFINED = "a = 1 or def a, in the body of a class"


class Place(NamedTuple):
    """Empty names stand for code outside a class."""

    cls: str = ""
    method: str = ""
    receiver: str = ""  # the method's first parameter


class Mention(NamedTuple):
    name: str
    use: Use
    place: Place  # empty unless the object is the receiver of a method


BLIND_ASSIGNMENT = Mention(EVERY_NAME, Use.ASSIGNED, Place())  # of any attribute, on any object


@define(eq=False, repr=False)
class AttributeUses:
    mentions: dict[str, set[Mention]] = Factory(lambda: defaultdict(set))
    calls: dict[str, list[tuple[ast.Call, Place]]] = Factory(lambda: defaultdict(list))  # by the callee's last name
    bases: dict[str, set[str]] = Factory(lambda: defaultdict(set))  # an import's alias counts as a subclass

    @staticmethod
    def of(trees: Iterable[ast.AST]) -> AttributeUses:
        uses = AttributeUses()
        pending: list[tuple[ast.AST, ast.AST, ast.AST, Place]] = [(tree, tree, tree, Place()) for tree in trees]
        while pending:
            node, parent, grandparent, place = pending.pop()
            if type(node) is ast.Attribute:
                uses._note(mangled(node.attr, place.cls), _use(node, parent, grandparent), node.value, place)
                if node.attr == "__dict__" and _is_written(parent):
                    uses._note(EVERY_NAME, Use.ASSIGNED, node.value, place)
            elif type(node) is ast.Call:
                uses._note_call(node, parent, place)
            elif type(node) is ast.ClassDef:
                uses._note_class(node)
                place = Place(node.name)
            elif type(node) is ast.FunctionDef and type(parent) is ast.ClassDef:
                is_static = {"staticmethod", "classmethod"} & set(map(last_name, node.decorator_list))
                first = [] if is_static else [*node.args.posonlyargs, *node.args.args][:1]
                place = Place(place.cls, mangled(node.name, place.cls), first[0].arg if first else "")
            elif type(node) in (ast.FunctionDef, ast.Lambda):  # it may run at any time
                place = place._replace(method="")
            elif type(node) is ast.alias and node.asname:
                uses.bases[node.asname].add(node.name)
            pending += [(child, node, parent, place) for child in ast.iter_child_nodes(node) if child._fields]
        return uses

    def descendants(self, name: str) -> set[str]:
        found = {name}
        while more := {each for each, bases in self.bases.items() if bases & found} - found:
            found |= more
        return found - {name}

    def _note(self, name: str, use: Use, owner: ast.expr, place: Place) -> None:
        is_super = type(owner) is ast.Call and last_name(owner.func) == "super"
        is_own = is_super or (type(owner) is ast.Name and owner.id == place.receiver)
        self.mentions[name].add(Mention(name, use, place if is_own else Place()))

    def _note_call(self, call: ast.Call, parent: ast.AST, place: Place) -> None:
        callee = last_name(call.func) or ""
        self.calls[callee].append((call, place))
        match call.args:
            case [owner, name, *_] if callee in ("setattr", "delattr", "__setattr__"):
                self._note(str(name.value) if type(name) is ast.Constant else EVERY_NAME, Use.ASSIGNED, owner, place)
            case [owner] if callee == "vars" and _is_written(parent):
                self._note(EVERY_NAME, Use.ASSIGNED, owner, place)

    def _note_class(self, node: ast.ClassDef) -> None:
        bases = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
        self.bases[node.name].update(filter(None, map(last_name, bases)))
        for name in (mangled(name, node.name) for statement in node.body for name in _bound_names(statement)):
            self.mentions[name].add(Mention(name, Use.DEFINED, Place(node.name)))


def _bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    return [node.id for node in ast.walk(statement) if type(node) is ast.Name and type(node.ctx) is ast.Store]


def _is_written(parent: ast.AST) -> bool:
    """Whether the dict of an object's fields is changed here, or given a name."""
    match parent:
        case ast.Subscript(ctx=ast.Store()) | ast.Assign() | ast.AugAssign():
            return True
    return isinstance(parent, ast.Attribute) and parent.attr not in _READING_METHODS


def _use(node: ast.Attribute, parent: ast.AST, grandparent: ast.AST) -> Use:
    if type(node.ctx) is not ast.Load:
        match parent:
            case ast.AugAssign(op=op) if type(op) is not ast.MatMult:
                return Use.UPDATED
            case ast.Assign([_], value) if ast.unparse(node) in map(ast.unparse, _adjusted(value)):
                return Use.ADJUSTED
        return Use.ASSIGNED
    match parent:
        case ast.Attribute(_, name, ast.Store()) if name in _LAYOUT and type(grandparent) is not ast.AugAssign:
            return Use.ASSIGNED
        case ast.Attribute(_, name) if name.startswith("resize"):
            return Use.ASSIGNED
        case ast.Attribute(_, name) if name in _READING_METHODS:
            return Use.READ
        case ast.Subscript(_, _, ast.Load()) | ast.For() | ast.comprehension() | ast.Compare() | ast.Starred():
            return Use.READ
        case ast.Subscript() if type(grandparent) is ast.AugAssign:
            return Use.ITEM_UPDATED
        case ast.Call(function) if function is node or (type(function) is ast.Name and function.id in _ONLY_READ):
            return Use.READ
    return Use.SHARED


def _adjusted(value: ast.expr) -> list[ast.expr]:
    """The attributes among the operands of elementwise arithmetic."""
    if type(value) is ast.BinOp and type(value.op) in (ast.Add, ast.Sub, ast.Mult, ast.Div):
        return [*_adjusted(value.left), *_adjusted(value.right)]
    return [value] if type(value) is ast.Attribute else []
