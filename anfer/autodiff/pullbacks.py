"""Applying an op's gradient rules (its VJPs). They are traced once for each set of types, and the trace is replayed."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from attrs import define, frozen

from anfer.analysis.constants import constant
from anfer.analysis.effects import effects_of
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import (
    ANY,
    FLOAT,
    Array,
    Const,
    Value,
    concrete,
    is_constant,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.terms import Term
from anfer.autodiff.kinds import DOUBLE, cotangent_type, kind_of, only_dtype, real_part
from anfer.autodiff.writer import Writer
from anfer.ir.cloning import copy_application
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.schema import places, positional_count, split_keywords
from anfer.ir.traits import Trait

# An operand: the number of an input, or a class and the forms of its items.
Form = int | tuple[type, tuple["Form", ...]]
_NO_GRAPH = Graph()
_SOME_FACTOR = Const(0.7390851332151607)  # stands for any ordinary float, so that `x * 0.3` and `x * 0.4` share a trace


@frozen
class Template:
    inputs: list[Node]  # stand-ins. Each comes twice: the second serves the steps that need only its shape and dtype
    read: list[int]  # the inputs whose contents some step needs
    steps: list[tuple[Apply, bool]]  # the flag: it only measures a value of the forward pass
    results: list[tuple[int, Node]]  # an input, and its cotangent

    def replay(self, back: Writer, forward: Writer, values: list[Node]) -> list[tuple[int, Node]]:
        """Shapes are taken in the forward pass, so that no array is kept for its shape alone."""
        copies = dict(zip(self.inputs, values))
        for step, measures in self.steps:
            args = [copies.get(arg, arg) for arg in step.args]
            copies[step] = copy = copy_application(step, args, back.span, _NO_GRAPH)
            (forward if measures else back).emitted.append(copy)
        return [(position, copies.get(g, g)) for position, g in self.results]


def template_for(at: Apply, op: Primitive, keywords: tuple[str, ...], inputs: Sequence[Node], *forms: Any) -> Template:
    """`forms` are the last arguments of `_Tracing`."""
    types = [each.type for each in inputs]
    # Arithmetic on a constant cotangent would be folded, and the stand-in with it.
    if op.gradient.passes_constants and forms[1] == (1, 2) and not is_constant(types[-1]):
        types = [_SOME_FACTOR if type(each) is Const and _is_ordinary(each.value) else each for each in types]
    try:
        return _traced((op, keywords, tuple(types), *forms))
    except (AnferError, Fault, Unknown, TypeError, AttributeError, ValueError, IndexError, KeyError) as error:
        shown = ", ".join(str(arg.type) for arg in at.args)
        reason = f": {error}" if isinstance(error, Unknown) else ""
        raise refusal("no-gradient", f"{at.primitive.name}({shown}) has no gradient{reason}", at.span) from error


@remembered
def _traced(request: tuple[Any, ...]) -> Template:
    return _Tracing(*request).template()


def run_gradient_rule(op: Primitive, at: int, g: Any, out: Any, args: Sequence[Any], keywords: Sequence[str]) -> Any:
    """The cotangent of `args[at]`. The rule gets operands by position and attributes by name, however they came."""
    schema, rules, given = op.schema, op.gradient.rules, places(args, keywords)[at]
    rule = rules.get(schema.place(given) if isinstance(given, str) else given)
    if rule is None and isinstance(given, int) and "*" in rules:
        rule = functools.partial(rules["*"], given)
    if rule is None or (bound := schema.bind(args, keywords)) is None:
        raise Unknown(f"it has no rule for its argument {given + 1 if isinstance(given, int) else given}")
    if "out" in schema.positional:
        bound.pop("out", None)  # it is None, since a write has become an assignment by now
    operands, attributes = split_keywords(*schema.arrange(bound))
    return rule(g, out, *operands, **attributes)


def _is_ordinary(number: object) -> bool:
    return type(number) is float and math.isfinite(number) and number not in (0, 1)


def _inputs_of(form: Form) -> list[int]:
    return [form] if isinstance(form, int) else [number for item in form[1] for number in _inputs_of(item)]


@define(slots=False)
class _Tracing:
    """The forms refer to inputs of these `types`, of which the first is the result. `wanted` need cotangents."""

    op: Primitive
    keywords: tuple[str, ...]
    types: tuple[Value, ...]
    g: Form
    operands: tuple[Form, ...]
    wanted: tuple[int, ...]

    def __attrs_post_init__(self) -> None:
        self.writer, self.results = Writer(), list[tuple[int, Node]]()
        self.inputs: list[Node] = [Parameter(_NO_GRAPH, None, real_part(value)) for value in self.types]

    def template(self) -> Template:
        count = positional_count(self.operands, self.keywords)
        operands = [self.seen(form) for form in self.operands]
        wanted = [i for i, form in enumerate(self.operands) if set(_inputs_of(form)) & set(self.wanted)]
        for i, form in enumerate(self.operands):
            if self.is_given_as_array(form, i in wanted, i < count):
                operands[i] = self.writer.term(self.writer.op(OPS.asarray, operands[i]))
        g, out = self.seen(self.g, is_cotangent=True), self.writer.term(self.inputs[0])
        for i in wanted:
            cotangent = run_gradient_rule(self.op, i, g, out, operands, self.keywords)
            if self.op.gradient.broadcasts and type(operands[i]) is Term:
                full, own = self.writer.node(cotangent), operands[i].node
                cotangent = self.writer.term(OPS.gradients().unbroadcast(self.writer, self.op, full, own, operands))
            self.deliver(self.operands[i], cotangent)
        return self.pruned()

    def is_given_as_array(self, form: Form, is_wanted: bool, is_positional: bool) -> bool:
        """Whether it is a sequence or a Python number, where the rule expects an array."""
        op, is_elementwise = self.op, Trait.ELEMENTWISE in self.op.traits
        if not isinstance(form, int) or kind_of(self.types[form]).container:
            return not op.gradient.takes_sequences and (is_wanted or (is_elementwise and is_positional))
        is_python_number = any(map(scalar_kind, members(self.types[form])))
        return is_python_number and is_wanted and Trait.ARRAY_LIKES in op.traits and not is_elementwise

    def seen(self, form: Form, is_cotangent: bool = False) -> Any:
        """What the rule gets."""
        if not isinstance(form, int):
            return form[0]([self.seen(item, is_cotangent) for item in form[1]])
        node = self.inputs[form]
        if not is_cotangent:
            return concrete(node.type) if is_constant(node.type) else self.writer.term(node)
        if type(node.type) is Array and node.type.dtype is None:  # its elements would count as unknown objects
            node = self.writer.op(OPS.cast, node, DOUBLE)
        return self.writer.term(node)

    def deliver(self, form: Form, cotangent: Any) -> None:
        if not isinstance(form, int):
            for position, item in enumerate(form[1]):
                self.deliver(item, cotangent[position])
        elif form in self.wanted:
            g, operand = self.writer.node(cotangent), self.inputs[form]
            if g.type is ANY:
                raise Unknown("the type of its cotangent is not known")
            if not kind_of(operand.type).container:
                g = self.cast(g, operand)
            elif type(g.type) is Array:
                g = self.writer.op(OPS.cut_like, g, operand, 0)
            self.results.append((form, g))

    def cast(self, g: Node, operand: Node) -> Node:
        wanted = cotangent_type(operand.type)
        if wanted is not FLOAT and only_dtype(wanted) is None:
            return self.writer.emit(OPS.cast_like, [g, operand], wanted)
        return self.writer.fitted(g, operand.type)

    def pruned(self) -> Template:
        """Without the applications that no result needs, and those whose value is known."""
        unread: dict[Node, Node] = {each: Parameter(_NO_GRAPH, None, each.type) for each in self.inputs}
        results = [(position, self.folded(g)) for position, g in self.results]
        live, steps, primals = {g for _, g in results}, [], self.inputs[: min(_inputs_of(self.g))]
        for step in reversed(self.writer.emitted):
            if step in live:
                step.args = list(map(self.folded, step.args))
                steps.append((step, Trait.MEASURES in step.primitive.traits and step.args[0] in primals))
                if _is_shallow(step):
                    step.args = [arg if kind_of(arg.type).container else unread.get(arg, arg) for arg in step.args]
                live.update(step.args)
        read = [at for at, each in enumerate(self.inputs) if any(each in step.args for step, _ in steps)]
        return Template([*unread, *unread.values()], read, steps[::-1], results)

    def folded(self, node: Node) -> Node:
        if node.type is _SOME_FACTOR:
            return self.inputs[self.types.index(_SOME_FACTOR)]
        return node if type(node) is Constant or not is_constant(node.type) else constant(concrete(node.type))


def _is_shallow(node: Apply) -> bool:
    """Whether it needs only the shapes and dtypes of its operands."""
    effects = effects_of(node)
    return not (effects.reads or effects.aliases) or Trait.MEASURES in node.primitive.traits
