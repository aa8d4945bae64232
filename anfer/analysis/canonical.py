"""One form for each meaning.

`x.sum(0)`, `np.sum(x, axis=-2)` and `np.add.reduce(x)` all become `sum(x, axis=0)`: a synonym gives way to the op that
it spells, the arguments are bound to that op's schema and normalised, and defaults are dropped. How the source wrote
it stays on the node as a hint. The form depends on the operands' types alone, so no pass has to restore it.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any

from attrs import frozen

from anfer.analysis.constants import constant
from anfer.analysis.lattice.caches import new_table
from anfer.analysis.lattice.values import NEVER, Const, Items, NotConstant, concrete
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.rules import misfit
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, SpellingHint
from anfer.ir.primitive import Primitive
from anfer.ir.schema import Schema, split_keywords

Arguments = dict[str, Any]  # nodes by name, as `Schema.bind` gives them


@frozen
class _Form:
    hint: SpellingHint
    keywords: tuple[str, ...]
    args: tuple[int | Constant, ...]  # a number is a position among the arguments as they were written


_FORMS: dict[Hashable, _Form | None] = new_table()
_NO_GRAPH = Graph()


def canonicalize(node: Apply) -> None:
    """Put a typed application into its canonical form. One that may fail to resolve stays as it was written."""
    written, args = node.primitive, node.args
    if written.abstract_eval is None or node.unresolved or node.type is NEVER or node.hint is not None:
        return
    synonym, types = written.synonym, []
    for arg in args:  # quicker than a comprehension
        types.append(arg.type)
    op = synonym.op if synonym is not None and synonym.applies(types) else written
    schema = op.schema
    has_attributes = node.keywords or (len(args) > len(schema.operands) and schema.rest is None)
    if has_attributes or op.normalize or (synonym and synonym.restate and op is not written):
        key = written, node.keywords, *types
        if form := _FORMS[key] if key in _FORMS else _FORMS.setdefault(key, _form_of(node, op)):
            node.args = [args[at] if isinstance(at, int) else at for at in form.args]
            node.primitive, node.keywords, node.hint = op, form.keywords, form.hint
    elif op is not written:
        node.primitive, node.hint = op, same_arguments(written, op)


@cache
def same_arguments(written: Primitive, op: Primitive) -> SpellingHint:
    return SpellingHint(written, op)


def _form_of(node: Apply, op: Primitive) -> _Form | None:
    """None if the application is canonical already, or cannot be made so."""
    written = node.primitive
    given: list[Node] = [Parameter(_NO_GRAPH, None, arg.type) for arg in node.args]
    positional, named = split_keywords(given, node.keywords)
    if not named.keys().isdisjoint(written.schema.operands) and misfit(written.run, positional, named):
        return None  # the real function takes that operand by position only
    restate = written.synonym.restate if written.synonym and op is not written else None
    arguments = (written if restate else op).schema.bind(given, node.keywords)
    try:
        if arguments is None or (restate and (arguments := restate(**arguments)) is None):
            return None
        if op.normalize is not None:
            arguments = op.normalize(arguments, node.type)
        args, keywords = op.schema.arrange({n: arg for n, arg in arguments.items() if not _is_default(op, n, arg)})
        spelt = tuple(args.index(arg) if arg in args else constant(known(arg)) for arg in given)
    except (NotConstant, Fault, Unknown):  # in text IR, no rule has checked the arguments
        return None
    if op is written and args == given and keywords == node.keywords:
        return None
    places = tuple(arg if isinstance(arg, Constant) else given.index(arg) for arg in args)
    return _Form(SpellingHint(written, op, node.keywords, spelt), keywords, places)


def _is_default(op: Primitive, name: str, arg: Node) -> bool:
    """A rule's default may only stand in for the real one, as None does for `initial` of `sum`. Both must agree."""
    default = op.schema.defaults.get(name)
    if not isinstance(default, Const) or arg.type is not default or name in op.schema.operands:
        return False
    return Const(_real_defaults(op).get(name, ...)) is default


@cache
def _real_defaults(op: Primitive) -> Mapping[str, Any]:
    return Schema.of(op.run).defaults


def known(arg: Node | Sequence[Node]) -> Any:
    """The value of an argument, with a tuple for a list or for several arguments. Raises `NotConstant`."""
    if not isinstance(arg, Node):
        return tuple(map(known, arg))
    return concrete(Items(tuple, arg.type.items) if type(arg.type) is Items else arg.type)
