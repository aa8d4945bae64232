"""Applying an op's gradient rules (its VJPs). They are traced once for each set of types, and the trace is replayed."""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any

from attrs import frozen

from anfer.analysis.constants import constant
from anfer.analysis.effects import effects_of
from anfer.analysis.lattice.caches import new_table
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    ANY,
    FLOAT,
    Array,
    Const,
    Value,
    concrete,
    is_constant,
    is_number,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.terms import Term
from anfer.autodiff.kinds import DOUBLE, as_array, cotangent_type, has_unknown_size, kind_of, only_dtype, real_part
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
_TEMPLATES: dict[Hashable, Template] = new_table()
_NO_GRAPH = Graph()
_SOME_FACTOR = Const(0.7390851332151607)  # stands for any ordinary float, so that `x * 0.3` and `x * 0.4` share a trace


@frozen
class Request:
    """The forms refer to inputs of these `types`, of which the first is the result. `wanted` need cotangents."""

    primitive: Primitive
    keywords: tuple[str, ...]
    types: tuple[Value, ...]
    g: Form
    operands: tuple[Form, ...]
    wanted: tuple[int, ...]


@frozen
class Template:
    """Operands are numbered: the inputs, the inputs again, the constants, and then the steps."""

    read: list[int]  # the inputs whose contents some step needs
    constants: list[Constant]
    steps: list[tuple[Apply, list[int], bool]]  # the flag: it only measures a value of the forward pass
    results: list[tuple[int, int]]  # an input, and its cotangent

    def replay(self, back: Writer, forward: Writer, values: list[Node]) -> list[tuple[int, Node]]:
        """`values` are the inputs, and then again as those steps see them that do not need their contents.
        Shapes are taken in the forward pass, so that no array is kept for its shape alone."""
        span = back.span
        values += self.constants
        for step, operands, measures in self.steps:
            copy = copy_application(step, [values[i] for i in operands], span, _NO_GRAPH)
            values.append(copy)
            (forward if measures else back).emitted.append(copy)
        return [(position, values[result]) for position, result in self.results]


def template_for(at: Apply, op: Primitive, keywords: tuple[str, ...], inputs: Sequence[Node], *forms: Any) -> Template:
    """`forms` are the last fields of a `Request`."""
    types = [each.type for each in inputs]
    # Arithmetic on a constant cotangent would be folded, and the stand-in with it.
    if op.gradient.passes_constants and forms[1] == (1, 2) and not is_constant(types[-1]):
        types = [_SOME_FACTOR if type(each) is Const and _is_ordinary(each.value) else each for each in types]
    key: tuple[Any, ...] = (op, keywords, tuple(types), *forms)
    found = _TEMPLATES.get(key)
    if found is None:
        try:
            found = _TEMPLATES[key] = _Tracing(Request(*key)).template()
        except (AnferError, Fault, Unknown, TypeError, AttributeError, ValueError, IndexError, KeyError) as error:
            shown = ", ".join(str(arg.type) for arg in at.args)
            reason = f": {error}" if isinstance(error, Unknown) else ""
            raise refusal("no-gradient", f"{at.primitive.name}({shown}) has no gradient{reason}", at.span) from error
    return found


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


class _Tracing:
    def __init__(self, request: Request) -> None:
        self.request, self.writer = request, Writer()
        self.inputs: list[Node] = [Parameter(_NO_GRAPH, None, real_part(value)) for value in request.types]
        self.results: list[tuple[int, Node]] = []
        self.is_elementwise = Trait.ELEMENTWISE in request.primitive.traits

    def template(self) -> Template:
        request = self.request
        count = positional_count(request.operands, request.keywords)
        operands = [self.seen(form) for form in request.operands]
        wanted = [i for i, form in enumerate(request.operands) if set(_inputs_of(form)) & set(request.wanted)]
        for i, form in enumerate(request.operands):
            if self.is_given_as_array(form, i in wanted, i < count):
                operands[i] = self.term(self.writer.op(OPS.asarray, operands[i]))
        g, out = self.seen(request.g, is_cotangent=True), self.term(self.inputs[0])
        for i in wanted:
            cotangent = run_gradient_rule(request.primitive, i, g, out, operands, request.keywords)
            if request.primitive.gradient.broadcasts and type(operands[i]) is Term:
                cotangent = self.term(self.unbroadcast(self.writer.node(cotangent), operands[i].node, operands))
            self.deliver(request.operands[i], cotangent)
        return self.pruned()

    def is_given_as_array(self, form: Form, is_wanted: bool, is_positional: bool) -> bool:
        """Whether it is a sequence or a Python number, where the rule expects an array."""
        primitive = self.request.primitive
        if not isinstance(form, int) or kind_of(self.request.types[form]).container:
            return not primitive.gradient.takes_sequences and (is_wanted or (self.is_elementwise and is_positional))
        is_python_number = any(map(scalar_kind, members(self.request.types[form])))
        return is_python_number and is_wanted and Trait.ARRAY_LIKES in primitive.traits and not self.is_elementwise

    def term(self, node: Node) -> Term:
        return Term(self.writer, node)

    def seen(self, form: Form, is_cotangent: bool = False) -> Any:
        """What the rule gets."""
        if not isinstance(form, int):
            return form[0]([self.seen(item, is_cotangent) for item in form[1]])
        node = self.inputs[form]
        if not is_cotangent:
            return concrete(node.type) if is_constant(node.type) else self.term(node)
        if type(node.type) is Array and node.type.dtype is None:  # its elements would count as unknown objects
            node = self.writer.op(OPS.cast, node, DOUBLE)
        return self.term(node)

    def deliver(self, form: Form, cotangent: Any) -> None:
        if not isinstance(form, int):
            for position, item in enumerate(form[1]):
                self.deliver(item, cotangent[position])
        elif form in self.request.wanted:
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

    def unbroadcast(self, g: Node, operand: Node, operands: Sequence[Any]) -> Node:
        if scalar_kind(g.type):
            return g
        others = [each.node.type for each in operands if type(each) is Term and each.node is not operand]
        beside_scalars = all(type(each) is Term or not hasattr(each, "__len__") for each in operands) and all(
            is_number(option) and as_array(option).shape == () for other in others for option in members(other)
        )
        if beside_scalars and self.is_elementwise:
            return g
        own = cotangent_type(operand.type)
        shape = () if own is FLOAT else getattr(own, "shape", None)
        full = getattr(g.type, "shape", None)
        if shape is not None and full is not None and len(full) >= len(shape):
            extra = len(full) - len(shape)
            if not extra and self.request.primitive.gradient is OPS.matmul.gradient and len(full) <= 2:
                return g
            # A named size may be 1 and meet a larger unknown one.
            rigid = not any(map(has_unknown_size, others))
            pairs = list(zip(shape, full[extra:]))
            if all(a == 1 or (a == b and a is not UNKNOWN and (rigid or isinstance(a, int))) for a, b in pairs):
                return self.summed(g, extra, [extra + axis for axis, (a, b) in enumerate(pairs) if a == 1 and b != 1])
        sizes = self.writer.op(OPS.shape, operand)
        return self.writer.emit(OPS.unbroadcast, [g, sizes], _with_shapes(g.type, own))

    def summed(self, g: Node, extra: int, ones: Sequence[int]) -> Node:
        """Over the `extra` leading axes that broadcasting added, and the axes that it stretched from 1."""

        def axis(axes: Sequence[int]) -> Any:
            return axes[0] if len(axes) == 1 else tuple(axes)

        if ones:
            g = self.writer.op(OPS.sum, g, axis(ones), keepdims=True)
        if extra:
            rank = len(as_array(g.type).shape or ())
            g = self.writer.op(OPS.sum, g, *([] if extra == rank else [axis(range(extra))]))
        return g

    def pruned(self) -> Template:
        """Without the applications that no result needs, and those whose value is known."""
        live = {node for _, node in self.results}
        kept = []
        for step in reversed(self.writer.emitted):
            if step in live and not is_constant(step.type):
                kept.append(step)
                live.update(step.args)
        kept.reverse()
        count, constants = len(self.inputs), list[Constant]()
        numbers = {node: number for number, node in enumerate(self.inputs)}
        for node in dict.fromkeys([*(arg for step in kept for arg in step.args), *(g for _, g in self.results)]):
            if node.type is _SOME_FACTOR:
                numbers[node] = self.request.types.index(_SOME_FACTOR)
            elif type(node) is Constant or is_constant(node.type):
                numbers[node] = 2 * count + len(constants)
                constants.append(node if type(node) is Constant else constant(concrete(node.type)))
        numbers.update({step: 2 * count + len(constants) + i for i, step in enumerate(kept)})

        def operand(node: Node, shallow: bool) -> int:
            is_unread_input = shallow and numbers[node] < count and not kind_of(node.type).container
            return numbers[node] + count * is_unread_input

        def measures(step: Apply) -> bool:
            return Trait.MEASURES in step.primitive.traits and numbers[step.args[0]] < min(_inputs_of(self.request.g))

        steps = [(step, [operand(arg, _is_shallow(step)) for arg in step.args], measures(step)) for step in kept]
        read = sorted({number for _, operands, _ in steps for number in operands if number < count})
        return Template(read, constants, steps, [(position, numbers[g]) for position, g in self.results])


def _is_shallow(node: Apply) -> bool:
    """Whether it needs only the shapes and dtypes of its operands."""
    effects = effects_of(node)
    return not (effects.reads or effects.aliases) or Trait.MEASURES in node.primitive.traits


def _with_shapes(g: Value, own: Value) -> Value:
    dtypes = [as_array(option).dtype for option in members(g)]
    shapes = [as_array(option).shape for option in members(own)]
    summed = join_all(Array(dtype, shape, False if shape else None) for dtype in dtypes for shape in shapes)
    return join_all([summed, FLOAT]) if any(map(scalar_kind, members(g))) else summed
