"""The `self` of a method that nothing calls: what the constructor makes from its defaults and unknown arguments.

The method is tried on such an object, less what the class's own methods may change in it. That is quick, but code
anywhere in the project may change more, or make the object with other arguments. So an error counts only if it is
found again with all that allowed for.
"""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from attrs import define, evolve, field, frozen

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Cause, Finding, Frame
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    Const,
    Instance,
    NamespaceValue,
    Shaped,
    Value,
    inside,
    map_leaves,
)
from anfer.analysis.reporting.reachability import is_about_shapes
from anfer.checking.attribute_uses import BLIND_ASSIGNMENT, EVERY_NAME, AttributeUses, Call, literal
from anfer.checking.invariants import Invariant, definitions_of, has_sizes, methods_of
from anfer.checking.model_inputs import errors_at_every_rank
from anfer.frontend.annotations import Annotations
from anfer.frontend.data.readers import as_value
from anfer.frontend.lowering.functions import default_expressions
from anfer.frontend.static.files import once_for_each
from anfer.frontend.static.launches import Neighbours
from anfer.frontend.static.projects import classes_of
from anfer.frontend.static.unimported import SourceModule
from anfer.ir import core
from anfer.ir.builder import Builder
from anfer.ir.errors import AnferError, Diagnostic
from anfer.ir.graph import Constant, Graph, Node
from anfer.ops.python.objects.classes import field_of, new_object
from anfer.ops.python.objects.definitions import DefinedClass, last_name

Examined = tuple[Engine, Frame]
# Other errors, such as a missing attribute, may only mean that another method has to be called first.
_BELIEVED_CAUSES = frozenset({Cause.SHAPE, Cause.EXTENT, Cause.CALL})
_BELIEVED_CODES = frozenset({"index", "key", "unpack"})


@frozen
class _Arguments:
    """For a constructor."""

    positional: tuple[Value, ...] = ()
    named: tuple[tuple[str, Value], ...] = ()


@frozen
class _Made:
    instance: Instance | None
    findings: Sequence[Finding] = ()


@frozen
class Trial:
    errors: Sequence[Diagnostic] = ()
    is_whole: bool = False  # it took every branch and found nothing, so an unknown `self` would show no more


@define(eq=False, repr=False, slots=False)
class Receivers:
    module: SourceModule
    annotations: Annotations
    neighbours: Neighbours
    examine: Callable[[Graph, Sequence[Value]], Examined | None]
    _fresh: dict[DefinedClass, tuple[_Made, Invariant, Value]] = field(factory=dict, init=False)
    _uses: dict[DefinedClass, AttributeUses] = field(factory=dict, init=False)

    def trial(self, graph: Graph, node: ast.AST, parameters: Sequence[Value], confirm: bool) -> Trial:
        """Try a function on its `self`, if it is a method. Without `confirm` the errors are only suspected."""
        cls = self._classes.get(node)
        if cls is None or not cls.is_known or not isinstance(node, ast.FunctionDef):
            return Trial()
        marks = set(map(last_name, node.decorator_list))
        if "staticmethod" in marks or not (node.args.posonlyargs or node.args.args):
            return Trial()
        others = [_without_names(value) for value in parameters]
        if (named := [*node.args.posonlyargs, *node.args.args][1:]) and not named[0].annotation:
            others[graph.captures + 1] = _first_argument(cls, node.name)

        def run(receiver: Value, *first: Value) -> Frame | None:
            rest = others[graph.captures + 1 + len(first) :]
            examined = self.examine(graph, [*others[: graph.captures], receiver, *first, *rest])
            return examined[1] if examined else None

        def errors_in(frame: Frame, receiver: Value) -> Sequence[Diagnostic]:
            def at_rank(input: Value) -> tuple[Frame, list[Diagnostic]] | None:
                ranked = run(receiver, input)
                return (ranked, _believed(ranked.findings)) if ranked else None

            first = others[graph.captures + 1] if named else ANY
            return _believed(frame.findings) or errors_at_every_rank(frame, first, at_rank)

        if "classmethod" in marks:
            frame = run(NamespaceValue(cls)) if self._computes else None
            errors = _believed(frame.findings) if frame else []
            return Trial([] if errors and confirm and self._project_uses(cls).descendants(cls.name) else errors)
        made, invariant, receiver = self._fresh_object(cls)
        is_constructor = node.name in invariant.helpers
        if is_constructor:
            errors, is_whole = _believed(made.findings), False
        elif has_sizes(receiver) and (frame := run(receiver)):
            errors = list(errors_in(frame, receiver))
            is_whole = not frame.findings and others == list(parameters) and _takes_every_branch(graph, frame)
        else:
            return Trial()
        for each in self._other_objects(cls) if errors and confirm else ():
            if is_constructor:
                again: Sequence[Diagnostic] = _believed(each.findings)
            elif each.instance:
                later = self._later(each.instance, Invariant(cls, self._project_uses(cls), doubts_placeholders=True))
                again = errors_in(frame, later) if (frame := run(later)) else []
            else:
                continue
            places = {(error.span, error.code) for error in again}
            errors = [error for error in errors if (error.span, error.code) in places]
        return Trial(errors, is_whole)

    @cached_property
    def _classes(self) -> dict[ast.AST, DefinedClass]:
        """By the definitions of their methods."""
        classes = classes_of(self.module) if self.module.body else ()
        return {node: cls for cls in classes if isinstance(cls.mark, ast.ClassDef) for node in cls.mark.body}

    @cached_property
    def _computes(self) -> bool:
        """Whether the file may make arrays. If not, a number in `self` is no size."""
        return any(each.file.names_array_library for each in (self.module, *self.module.imports))

    def _fresh_object(self, cls: DefinedClass) -> tuple[_Made, Invariant, Value]:
        if cls not in self._fresh:
            made = self._make(cls, self._required(cls)) if self._computes else _Made(None)
            uses = _uses_in_classes(cls, made.instance) if made.findings or has_sizes(made.instance or ANY) else None
            invariant = Invariant(cls, uses or AttributeUses())
            self._fresh[cls] = made, invariant, self._later(made.instance, invariant) if uses and made.instance else ANY
        return self._fresh[cls]

    def _later(self, made: Instance, invariant: Invariant) -> Value:
        """The object at any later time. An array keeps its type if, by induction, each method that assigns it does."""
        writers = invariant.writers(made)
        while isinstance(receiver := invariant.of(made, writers), Instance):
            after = {method: self._after(receiver, method) for method in sorted(set().union(*writers.values()))}
            kept = {
                name: methods
                for name, methods in writers.items()
                if all(
                    _keeps(made, end, name, invariant.reads(method, name))
                    for method in methods
                    for end in after[method]
                )
            }
            if len(kept) == len(writers):
                break
            writers = kept
        return receiver

    def _after(self, receiver: Instance, method: str) -> list[Value]:
        """What a call with unknown arguments may leave of the object. `NEVER` if it meets an error."""
        functions = [each.values[method] for each in receiver.kind.lineage if method in each.values]
        ends: list[Value] = []
        for function in functions or [ANY]:
            if type(function) is not Closure or function.graph.captures or function.graph.generator:
                return [ANY]
            graph = function.graph
            with contextlib.suppress(AnferError):
                graph.open()
            examined = None if graph.lower else self.examine(graph, [receiver, *[ANY] * (len(graph.parameters) - 1)])
            if examined is None:
                return [ANY]
            engine, frame = examined
            receiver_now = frame.typed.parameters[0].type
            ends += [NEVER if end.store.doomed else engine.export(receiver_now, end.store) for end in frame.returns]
        return ends

    def _other_objects(self, cls: DefinedClass) -> Iterator[_Made]:
        """That of the defaults again, and one for each other way in which the project calls the constructor."""
        uses = self._project_uses(cls)
        given = dict.fromkeys(self._arguments(cls, *each) for each in _constructions(cls, uses))
        if len(given) > limits.CONSTRUCTIONS or uses.handed_on & {cls.name, *uses.descendants(cls.name)}:
            given = {self._required(cls, with_optional=True): None}
        return (self._make(cls, arguments) for arguments in dict.fromkeys([self._required(cls), *given]))

    def _make(self, cls: DefinedClass, arguments: _Arguments | None) -> _Made:
        if arguments is None:
            return _Made(None)
        named = dict(arguments.named)
        graph = _constructor_call(cls, len(arguments.positional), list(named))
        examined = self.examine(graph, [NamespaceValue(cls), *arguments.positional, *named.values()])
        if examined is None:
            return _Made(None)
        engine, frame = examined
        inner = (each for each in frame.findings if each.diagnostic.chain)
        if (constructor := methods_of(cls).get("__init__")) and constructor.args.kwarg:
            inner = (each for each in inner if is_about_shapes(each))  # it may need keywords that it does not name
        findings = [
            evolve(each, diagnostic=evolve(each.diagnostic, chain=each.diagnostic.chain[:-1])) for each in inner
        ]
        made = [engine.export(end.values[0], end.store) for end in frame.returns if not end.store.doomed]
        return _Made(made[0] if made and isinstance(made[0], Instance) else None, findings)

    def _required(self, cls: DefinedClass, with_optional: bool = False) -> _Arguments | None:
        """Unknown arguments, as their annotations allow. None if it takes any number, since that gives no default."""

        def declared(annotation: ast.expr | None) -> Value:
            return ANY if with_optional else _without_names(self.annotations.value(annotation))

        owner = next((each for each in cls.lineage if each.fields is not None or "__init__" in each.values), None)
        if owner is not None and owner.fields is not None:
            types = {name: node for each in cls.lineage[::-1] for name, node in (each.annotations or {}).items()}
            fields = [f for f in owner.fields if f.is_parameter and (with_optional or not (f.default or f.factory))]
            return _Arguments((), tuple((f.name, declared(types.get(f.name))) for f in fields))
        if (constructor := methods_of(cls).get("__init__")) is None:
            return _Arguments()
        args, defaults = constructor.args, {} if with_optional else default_expressions(constructor.args)
        positional = (
            declared(arg.annotation) for arg in [*args.posonlyargs, *args.args][1:] if arg.arg not in defaults
        )
        named = ((arg.arg, declared(arg.annotation)) for arg in args.kwonlyargs if arg.arg not in defaults)
        # Unknown code may have changed a list that is a default, but the first call gets it as it is written.
        by_name = {arg.arg for arg in (*args.args, *args.kwonlyargs)} & defaults.keys()
        lists = (
            (name, as_value(literal(defaults[name]))) for name in sorted(by_name) if type(defaults[name]) is ast.List
        )
        return None if args.vararg else _Arguments(tuple(positional), (*named, *lists))

    def _arguments(self, cls: DefinedClass, callee: str, call: Call) -> _Arguments | None:
        if call.args is None or not all(name for name, _ in call.keywords):
            return self._required(cls, with_optional=True)
        named = tuple((str(name), as_value(data)) for name, data in call.keywords)
        if callee == "replace":
            base = self._required(cls) or _Arguments()
            return evolve(base, named=tuple(dict([*base.named, *named]).items()))
        return _Arguments(tuple(map(as_value, call.args)), named)

    def _project_uses(self, cls: DefinedClass) -> AttributeUses:
        """Those in the files that name the class, a subclass, or one of their attributes."""
        if cls not in self._uses:
            made, invariant, _ = self._fresh_object(cls)
            own, path, in_classes = invariant.uses, self.module.file.path, _uses_in_classes(cls, made.instance)
            names, attributes = {cls.name}, [name for name in own.mentions if not name.startswith(("__", EVERY_NAME))]
            while True:
                paths = self.neighbours.mentioning(path, [*names, *(f".{name}" for name in attributes)])
                uses = AttributeUses.merged([in_classes, *map(self._uses_in_file, [path, *paths])])
                if (below := uses.descendants(cls.name)) <= names:
                    break
                names |= below
            naming = map(self._uses_in_file, [path, *self.neighbours.mentioning(path, names)])
            if not any(BLIND_ASSIGNMENT in each.mentions[EVERY_NAME] for each in naming):
                uses.mentions[EVERY_NAME].discard(BLIND_ASSIGNMENT)  # it is there for other objects
            self._uses[cls] = uses
        return self._uses[cls]

    def _uses_in_file(self, path: Path) -> AttributeUses:
        """The neighbours have recorded that it was read."""
        known, key = _uses_by_file(self.neighbours), os.path.abspath(path)
        if key not in known:
            known[key] = AttributeUses.of(part.tree for part in self.module.project.read(path).parts)
        return known[key]


@once_for_each
def _uses_by_file(neighbours: Neighbours) -> dict[str, AttributeUses]:
    return {}


def _first_argument(cls: DefinedClass, method: str) -> Value:
    """What a library usually gives to a method that it calls, as to the `forward` of a model."""
    usual = (getattr(each.real, "__first_arguments__", {}) for each in cls.mro if each.is_described)
    return next((each[method] for each in usual if method in each), ANY)


def _keeps(before: Instance, after: Value, name: str, is_update: bool) -> bool:
    """A method with an error hides what it would assign. If it updates the old value, that is no placeholder."""
    if after is NEVER:
        return is_update
    return isinstance(after, Instance) and field_of(after, name) == field_of(before, name)


def _constructor_call(cls: DefinedClass, count: int, names: Sequence[str]) -> Graph:
    """A function from the class and the arguments to the object. It makes one of an abstract class too."""

    def body(callee: Node, *args: Node) -> Node:
        positional, named = args[:count], dict(zip(names, args[count:]))
        if not cls.abstract or cls.fields is not None:
            return builder.apply(core.call, callee, *positional, **named)
        made = builder.apply(new_object, callee)
        builder.apply(core.method, made, Constant("__init__", Const("__init__")), *positional, **named)
        return made

    builder = Builder()
    return builder.graph(cls.name, ["cls", *(f"_{index}" for index in range(count)), *names], body)


def _constructions(cls: DefinedClass, uses: AttributeUses) -> Iterator[tuple[str, Call]]:
    """The calls whose arguments may reach the constructor, each with the name of its callee."""
    below = uses.descendants(cls.name)
    with_own = {each.place.cls for each in uses.mentions.get("__init__", ())}
    for name in {cls.name, *(below - with_own)}:
        yield from ((name, call) for call in uses.calls.get(name, ()))
    for call in uses.calls.get("__init__", ()):
        if call.owner == call.place.receiver and call.place.cls in (cls.name, *below):
            yield "__init__", call
        elif call.place.cls in below:  # the first argument is `self`, unless it goes through `super()`
            yield "__init__", call if call.is_of_result else call._replace(args=call.args and call.args[1:])
    for name in ("cls", "__class__"):
        yield from ((name, call) for call in uses.calls.get(name, ()) if call.place.cls in (cls.name, *below))
    if fields := set(cls.field_names or ()):
        for call in uses.calls.get("replace", ()):
            if any(name in fields or not name for name, _ in call.keywords):
                yield "replace", call


def _definitions_in(cls: DefinedClass, made: Instance | None) -> list[ast.ClassDef]:
    classes = [cls, *(part.kind for part in inside(made or ANY) if isinstance(part, Instance))]
    return list(dict.fromkeys(node for each in classes for node in definitions_of(each)))


def _uses_in_classes(cls: DefinedClass, made: Instance | None) -> AttributeUses:
    return AttributeUses.of(_definitions_in(cls, made))


def _without_names(value: Value) -> Value:
    """A named size stands for every size, but the object has just one, which may be the only one that is meant."""

    def unnamed(leaf: Value) -> Value:
        if isinstance(leaf, Shaped) and leaf.shape:
            return leaf.with_shape(tuple(size if isinstance(size, int) else UNKNOWN for size in leaf.shape))
        return leaf

    return map_leaves(value, unnamed)


def _believed(findings: Sequence[Finding]) -> list[Diagnostic]:
    sure = (each for each in findings if each.cause in _BELIEVED_CAUSES or each.diagnostic.code in _BELIEVED_CODES)
    return [each.diagnostic for each in sure if each.exception]


def _takes_every_branch(graph: Graph, frame: Frame) -> bool:
    """A test that was decided leaves no conditional in the typed graph, and a call that never returns ends it."""
    undecided = {node.span for node in frame.typed.walk() if node.primitive is core.cond}
    ends_early = any(node.primitive is core.unreachable for node in frame.typed.walk())
    return not ends_early and all(node.span in undecided for node in graph.walk() if node.primitive is core.cond)
