"""What a text does to attributes and to classes, by their names alone. It tells what may become of an object."""

from __future__ import annotations

import ast
import enum
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from attrs import Factory, define

from anfer.analysis.lattice.values import ANY
from anfer.ops.python.objects.data_model import mangled
from anfer.ops.python.objects.definitions import last_name

EVERY_NAME = "*"
_ONLY_READ = frozenset({"enumerate", "len", "list", "max", "min", "print", "reversed", "sorted", "sum", "tuple", "zip"})
_READING_METHODS = frozenset({"copy", "count", "get", "index", "items", "keys", "values"})
_LAYOUT = frozenset({"shape", "dtype", "data"})  # assigning one of these changes an array's type
_TEST_A_CLASS = frozenset({"isinstance", "issubclass", "super"})
_HOLDERS = (
    *(ast.Assign, ast.AnnAssign, ast.Return, ast.Yield, ast.Lambda, ast.arguments, ast.keyword),
    *(ast.Dict, ast.List, ast.Set, ast.Tuple, ast.For, ast.comprehension, ast.IfExp, ast.BoolOp),
)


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


class Call(NamedTuple):
    """Arguments are as `literal` gives them. It holds no syntax, since those of a whole project are kept."""

    place: Place
    owner: str | None  # the last name of what stands before the callee's dot
    is_of_result: bool  # that is a call, such as `super()`
    args: tuple[Any, ...] | None  # None if one is starred
    keywords: tuple[tuple[str | None, Any], ...]


BLIND_ASSIGNMENT = Mention(EVERY_NAME, Use.ASSIGNED, Place())  # of any attribute, on any object


@define(eq=False, repr=False)
class AttributeUses:
    mentions: dict[str, set[Mention]] = Factory(lambda: defaultdict(set))
    calls: dict[str, list[Call]] = Factory(lambda: defaultdict(list))  # by the callee's last name
    bases: dict[str, set[str]] = Factory(lambda: defaultdict(set))  # an import's alias counts as a subclass
    handed_on: set[str] = Factory(set)  # the last names of values that other code may call, as a registry does

    @staticmethod
    def of(trees: Iterable[ast.AST]) -> AttributeUses:
        uses = AttributeUses()
        pending: list[tuple[ast.AST, ast.AST, ast.AST, Place]] = [(tree, tree, tree, Place()) for tree in trees]
        while pending:
            node, parent, grandparent, place = pending.pop()
            if isinstance(node, ast.Name | ast.Attribute) and _is_handed_on(node, parent, grandparent):
                uses.handed_on.add(last_name(node) or "")
            if type(node) is ast.Attribute:
                uses._note(mangled(node.attr, place.cls), _use(node, parent, grandparent), node.value, place)
                if node.attr == "__dict__" and _is_written(parent):
                    uses._note(EVERY_NAME, Use.ASSIGNED, node.value, place)
                elif node.attr in _LAYOUT - {"data"} and _is_set_on_alias(node, place):
                    uses.mentions[EVERY_NAME].add(Mention(EVERY_NAME, Use.ASSIGNED, place))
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

    @staticmethod
    def merged(parts: Iterable[AttributeUses]) -> AttributeUses:
        uses = AttributeUses()
        for part in parts:
            for name, mentions in part.mentions.items():
                uses.mentions[name] |= mentions
            for name, calls in part.calls.items():
                uses.calls[name] += calls
            for name, bases in part.bases.items():
                uses.bases[name] |= bases
            uses.handed_on |= part.handed_on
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
        is_own_class = type(call.func) is ast.Call and last_name(call.func.func) == "type"
        callee = "__class__" if is_own_class else last_name(call.func) or ""
        before_dot = getattr(call.func, "value", call)
        args = None if ast.Starred in map(type, call.args) else tuple(map(literal, call.args))
        keywords = tuple((each.arg, literal(each.value)) for each in call.keywords)
        is_of_result = before_dot is not call and type(before_dot) is ast.Call
        self.calls[callee].append(Call(place, last_name(before_dot), is_of_result, args, keywords))
        match call.args:
            case [owner, name, *_] if callee in ("setattr", "delattr", "__setattr__"):
                self._note(str(name.value) if type(name) is ast.Constant else EVERY_NAME, Use.ASSIGNED, owner, place)
            case [owner, ast.Constant(name), *_] if callee == "getattr":
                self._note(str(name), Use.SHARED, owner, place)
            case [ast.Name(place.receiver) as owner, *_] if callee == "getattr":
                self._note(EVERY_NAME, Use.SHARED, owner, place)
            case [owner] if callee == "vars" and _is_written(parent):
                self._note(EVERY_NAME, Use.ASSIGNED, owner, place)

    def _note_class(self, node: ast.ClassDef) -> None:
        bases = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
        self.bases[node.name].update(filter(None, map(last_name, bases)))
        if {last_name(getattr(each, "func", each)) for each in node.decorator_list} - {"dataclass"}:
            self.handed_on.add(node.name)
        for name in (mangled(name, node.name) for statement in node.body for name in _bound_names(statement)):
            self.mentions[name].add(Mention(name, Use.DEFINED, Place(node.name)))


def literal(node: ast.expr) -> Any:
    """The constant, list or tuple that is spelt out, with `ANY` for the parts that are not."""
    if isinstance(node, ast.List | ast.Tuple) and ast.Starred not in map(type, node.elts):
        return (list if isinstance(node, ast.List) else tuple)(map(literal, node.elts))
    return node.value if isinstance(node, ast.Constant) else ANY


def _bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    return [node.id for node in ast.walk(statement) if type(node) is ast.Name and type(node.ctx) is ast.Store]


def _is_handed_on(node: ast.Name | ast.Attribute, parent: ast.AST, grandparent: ast.AST) -> bool:
    """Whether the value is stored, passed or returned. A class in an annotation or in `isinstance` is not."""
    holder = grandparent if type(parent) is ast.Tuple else parent
    if type(holder) is ast.Call:
        return holder.func is not node and last_name(holder.func) not in _TEST_A_CLASS
    is_annotation = node is getattr(holder, "annotation", None)
    return type(node.ctx) is ast.Load and isinstance(holder, _HOLDERS) and not is_annotation


def _is_set_on_alias(node: ast.Attribute, place: Place) -> bool:
    """As in `w.shape = 2, 2` in a method, where `w` may be any array of the object."""
    is_local = type(node.value) is ast.Name and node.value.id != place.receiver
    return is_local and type(node.ctx) is ast.Store and bool(place.receiver)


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
