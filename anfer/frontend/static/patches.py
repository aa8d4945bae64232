"""Monkey patches: attributes that the checked code gives to a module from outside it.

The engine follows a plain assignment. Where the patch goes through code that the engine does not follow, the syntax
tells which attribute it concerns, and that attribute is unknown.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING

from attrs import define, field

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.values import ANY
from anfer.frontend.static.clues import Clues, word
from anfer.ir.graph import Constant, Imported
from anfer.ops.python.library import ANY_NAME, MISSING, fixed_attribute, library_value
from anfer.ops.python.objects.definitions import last_name

if TYPE_CHECKING:  # live objects are analysed without the readers of files
    from anfer.frontend.static.files import File

MAY_PATCH = Clues(
    r"\.__dict__(?<!self\.__dict__)(?:\[|\.update|\.setdefault| \|=)",
    *(r"vars\(\w+\)[\[.]", "__builtins__", rf"{word('patch')}[.(]", r"\.set(?:attr|item)\(", rf"{word('install')}\("),
    *(r"modules\[", r"import(?:_module\(|__\(| __main__)", r"exec\(", "async def"),
    *("f_globals", "__globals__"),
)
# Code that matches `MAY_PATCH` has one of these names, or is an `async def`.
PATCHING_NAMES = frozenset(
    {"__dict__", "vars", "__builtins__", "patch", "setattr", "setitem", "install", "modules", "import_module"}
    | {"__import__", "exec", "__main__", "f_globals", "__globals__"}
)
_GETTEXT_NAMES = ("gettext", "ngettext", "npgettext", "pgettext")  # which `install` adds if it is asked to
_MOCKS = ("patch", "object", "setattr")  # of `unittest.mock` and of pytest's `monkeypatch`


@define(eq=False, repr=False)
class LibraryModule(Namespace):
    """The attributes of a library's module, for code that assigns them. The slot of a patched one is volatile."""

    module: ModuleType = field(kw_only=True)

    def patched(self, name: str) -> Slot | None:
        if self.slot(ANY_NAME).volatile:
            self.slot(name).volatile = True
        return slot if (slot := self.slots.get(name)) and slot.volatile else None

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        real = MISSING if self.slot(ANY_NAME).volatile else fixed_attribute(self.module, name)
        if real is not MISSING:
            return Constant(real, library_value(real), name)
        is_there = self.slot(ANY_NAME).volatile or name in vars(self.module)
        return Constant(Imported(self.name, name), ANY, name) if is_there else None


def unfollowed_patches(file: File) -> list[str]:
    has_hooks = file.path.name == "conftest.py"  # pytest calls its functions by their names
    if not (has_hooks or any(MAY_PATCH.search(part.source.text) for part in file.parts)):
        return []
    return patches_in([part.tree for part in file.parts], {}, ast.FunctionDef if has_hooks else ast.AsyncFunctionDef)


def patches_in(
    trees: Sequence[ast.AST], modules: Mapping[str, str], unfollowed: type[ast.AST] = ast.AsyncFunctionDef
) -> list[str]:
    """The dotted names of what the code may patch unseen. The last part is `ANY_NAME` if it is not spelt out.

    `modules` are the dotted names behind its variables, besides those that it imports itself. The engine runs nothing
    that stands in an `async def`, or in a node of the class `unfollowed`.
    """
    nodes = [node for tree in trees for node in ast.walk(tree)]
    scan = _Scan({"__builtins__": "builtins", **modules, **dict(_aliases(nodes))})
    hidden = {
        inner for node in nodes if isinstance(node, unfollowed | ast.AsyncFunctionDef) for inner in ast.walk(node)
    }
    return list(dict.fromkeys(name for node in nodes for name in scan.patches(node, node in hidden)))


def _aliases(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    for node in nodes:
        match node:
            case ast.Import(names):
                tops = [each.name if each.asname else each.name.partition(".")[0] for each in names]
                yield from ((each.asname or top, top) for each, top in zip(names, tops))
            case ast.ImportFrom(module, names, level):
                start = "." * level + (f"{module}." if module else "")
                yield from ((each.asname or each.name, start + each.name) for each in names)


@define
class _Scan:
    aliases: dict[str, str]

    def patches(self, node: ast.AST, hidden: bool) -> Iterator[str]:
        match node:
            case ast.Attribute(owner, name, ast.Store()) if hidden or self._is_indirect(owner):
                yield from self._members(self._dotted(owner), [name])
            case ast.Subscript(entries, key, ast.Store()):
                yield from self._members(self._owner_of(entries), [_text(key)])
            case ast.AugAssign(entries, ast.BitOr(), given):
                yield from self._members(self._owner_of(entries), _keys(given))
            case ast.Call(function, args, keywords):
                named = [keyword.arg or ANY_NAME for keyword in keywords]
                yield from self._call(function, args, named, hidden)

    def _call(self, function: ast.expr, args: list[ast.expr], named: list[str], hidden: bool) -> Iterator[str]:
        match last_name(function), function, args:
            case "update", ast.Attribute(entries), _:
                yield from self._members(self._owner_of(entries), [*named, *(k for each in args for k in _keys(each))])
            case "exec", _, [_, entries, *_]:
                yield from self._members(self._owner_of(entries), [ANY_NAME])
            case ("setdefault", ast.Attribute(entries), [key, *_]) | ("setitem", _, [entries, key, _]):
                yield from self._members(self._owner_of(entries), [_text(key)])
            case "dict", _, [entries, *given]:
                yield from self._members(self._owner_of(entries), [*named, *(k for each in given for k in _keys(each))])
            case "install", _, _ if any("gettext" in dotted or "babel" in dotted for dotted in self.aliases.values()):
                asks_more = "names" in named or any(isinstance(each, ast.List | ast.Tuple | ast.Set) for each in args)
                yield from self._members("builtins", ["_", *_GETTEXT_NAMES * asks_more])
            case "multiple", _, [owner, *_]:
                yield from self._members(self._dotted(owner) or _text(owner), named)
            case "setattr", ast.Name(), [owner, key, _]:
                if hidden or self._is_indirect(owner):
                    yield from self._members(self._dotted(owner), [_text(key)])
            case kind, _, [ast.Constant(str(dotted)), *_] if kind in _MOCKS and "." in dotted:
                yield dotted
            case kind, _, [owner, key, *_] if kind in _MOCKS:
                yield from self._members(self._dotted(owner), [_text(key)])

    @staticmethod
    def _members(owner: str | None, names: list[str]) -> list[str]:
        return [f"{owner}.{name}" for name in names] if owner else []

    def _is_indirect(self, owner: ast.expr) -> bool:
        """Whether the engine may not know which module this is."""
        return last_name(owner) in ("__builtins__", "__main__") or isinstance(owner, ast.Subscript | ast.Call)

    def _dotted(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name):
                return self.aliases.get(name)
            case ast.Attribute(owner, name) if found := self._dotted(owner):
                return f"{found}.{name}"
            case ast.Subscript(owner, ast.Constant(str(name))) if self._dotted(owner) == "sys.modules":
                return name
            case ast.Call(function, [ast.Constant(str(name))]) if last_name(function) in (
                "__import__",
                "import_module",
            ):
                return name
        return None

    def _owner_of(self, entries: ast.expr) -> str | None:
        """The module whose dict this is."""
        match entries:
            case ast.Name("__builtins__") | ast.Subscript(_, ast.Constant("__builtins__")):
                return "builtins"
            case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
                return self._dotted(owner)
            case ast.Attribute(function, "__globals__") if dotted := self._dotted(function):
                return dotted.rpartition(".")[0]
            case ast.Attribute(_, "f_globals"):  # a caller's, and each file is checked as the script
                return "__main__"
        return None


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ANY_NAME


def _keys(node: ast.expr) -> list[str]:
    return list(map(_text, node.keys)) if isinstance(node, ast.Dict) else [ANY_NAME]
