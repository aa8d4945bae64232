"""From a fault to a diagnostic: the operands' types, and where the sizes that clash came from."""

from collections.abc import Sequence

from anfer.analysis.context import RuleContext
from anfer.analysis.frames import Frame
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import Const, NamespaceValue, Shaped, Symbolic, Value, inside
from anfer.analysis.reporting.faults import Fault
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Node, Parameter, Result, without_member_name
from anfer.ir.primitive import Primitive
from anfer.ir.source import Span

_OPERANDS_SHOWN = 4
_STEPS_TRACED = 500


def diagnose(
    context: RuleContext, frame: Frame, span: Span, fault: Fault, primitive: Primitive, args: Sequence[Node]
) -> Diagnostic:
    args = without_member_name(primitive, args)
    shown = [arg for arg in args if not isinstance(arg.type, Function | NamespaceValue)][:_OPERANDS_SHOWN]
    texts = [(f"{arg.name}: " if arg.name else "") + describe(context.export(arg.type)) for arg in shown]
    notes = [f"operands: {', '.join(texts)}"] if texts and fault.code != "name" else []
    candidates = list(args)
    for size in fault.sizes:
        holder = next((arg for arg in candidates if _mentions(context, arg, size)), None)
        if holder is not None:
            notes.append(f"{size} comes from {_origin(context, frame, span, holder, size)}")
            candidates = [*(arg for arg in candidates if arg is not holder), holder]
    return Diagnostic(fault.code, fault.message, span, notes=tuple(notes))


def _mentions(context: RuleContext, node: Node, size: Size) -> bool:
    return node.type is not None and any(_has(part, size) for part in inside(context.export(node.type)))


def _has(value: Value, size: Size) -> bool:
    match value:
        case Shaped(_, shape):
            return size in (shape or ())
        case Const(number) | Symbolic(number):
            return type(number) is type(size) and bool(number == size)
    return False


def _origin(context: RuleContext, frame: Frame, span: Span, node: Node, size: Size) -> str:
    """Follow the size back through operands and callers, to the first place that had it."""
    for _ in range(_STEPS_TRACED):
        sources: Sequence[Node] = ()
        if isinstance(node, Apply):
            sources = node.args
        elif isinstance(node, Result):
            sources = [*node.owner.args, *(arg for region in node.owner.regions for arg in region.exit.args)]
        elif isinstance(node, Parameter) and node.graph is frame.typed and frame.caller and frame.caller.caller:
            sources, frame = [frame.operands[frame.typed.parameters.index(node)]], frame.caller
        earlier = [s for s in sources if _mentions(context, s, size) and (type(s) is not Constant or s.name)]
        if not earlier:
            break
        node = earlier[0]
    value = describe(context.export(node.type))
    if isinstance(node, Parameter):
        return f"the argument {node.name}: {value}"
    if isinstance(node, Constant):
        return f"{node.name}: {value}" if node.name else f"the constant {value}"
    text = node.span.source.line(node.span.line).strip()
    place = f"line {node.span.line}" if node.span.source is span.source else str(node.span)
    return f"{place}: {text if len(text) < 80 else text[:76] + ' ...'}"
