"""Lowering `match` to conditionals."""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from anfer.frontend.lowering.context import LoweringContext, literal, member
from anfer.frontend.lowering.expressions import call_builtin, lower
from anfer.frontend.lowering.statements import block, lowers
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ops.python.protocols import operators, truth
from anfer.ops.python.protocols.subscripts import delitem, getitem
from anfer.ops.python.protocols.unpacking import unpack

Test = Callable[[], Node]
_MATCH_THEMSELVES = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


@lowers(ast.Match)
def _match(cx: LoweringContext, node: ast.Match) -> None:
    subject = lower(cx, node.subject)

    def cases(position: int) -> None:
        if position < len(node.cases):
            case = node.cases[position]
            tests = [
                partial(_test, cx, case.pattern, subject),
                *([partial(lower, cx, case.guard)] if case.guard else []),
            ]
            cx.choose(
                _all(cx, tests, case.pattern), lambda: block(cx, case.body), lambda: cases(position + 1), case.pattern
            )

    cases(0)


def _all(cx: LoweringContext, tests: Sequence[Test], at: ast.AST) -> Node:
    first = tests[0]() if tests else literal(True)
    return first if len(tests) < 2 else cx.choose(first, lambda: _all(cx, tests[1:], at), lambda: literal(False), at)


def _test(cx: LoweringContext, pattern: ast.pattern, subject: Node) -> Node:
    def is_a(kind: object) -> Node:
        return call_builtin(cx, isinstance, [subject, kind if isinstance(kind, Node) else literal(kind)], pattern)

    def bind(name: str | None, value: Node) -> Node:
        if name:
            cx.assign(name, value, pattern)
        return literal(True)

    def part(inner: ast.pattern, get: Test) -> Test:
        return lambda: _test(cx, inner, get())

    match pattern:
        case ast.MatchValue(value):
            return cx.emit(operators.BINARY["=="], [subject, lower(cx, value)], pattern)
        case ast.MatchSingleton(value):
            return cx.emit(truth.is_, [subject, literal(value)], pattern)
        case ast.MatchAs(None, name) | ast.MatchStar(name):
            return bind(name, subject)
        case ast.MatchAs(inner, name):
            return _all(cx, [part(inner, lambda: subject), lambda: bind(name, subject)], pattern)  # type: ignore[arg-type]
        case ast.MatchOr([first, *others]):
            rest = ast.copy_location(ast.MatchOr(others), pattern) if len(others) > 1 else others[0]
            return cx.choose(
                _test(cx, first, subject), lambda: literal(True), lambda: _test(cx, rest, subject), pattern
            )
        case ast.MatchSequence(parts):
            stars = [i for i, each in enumerate(parts) if isinstance(each, ast.MatchStar)]
            counts = [stars[0], len(parts) - stars[0] - 1] if stars else [len(parts)]

            def fits() -> Node:
                length = call_builtin(cx, len, [subject], pattern)
                return cx.emit(operators.BINARY[">=" if stars else "=="], [length, literal(sum(counts))], pattern)

            def items() -> Node:
                whole = cx.emit(unpack, [subject, *map(literal, counts)], pattern)
                getters = (
                    partial(cx.emit, core.tuple_getitem, [whole, literal(i)], pattern) for i in range(len(parts))
                )
                return _all(cx, list(map(part, parts, getters)), pattern)

            def not_text() -> Node:
                return cx.emit(truth.not_, [is_a((str, bytes, bytearray))], pattern)

            return _all(cx, [lambda: is_a(Sequence), not_text, fits, items], pattern)
        case ast.MatchMapping(sources, parts, remainder):
            keys = [lower(cx, key) for key in sources]
            tests: list[Test] = [
                lambda: is_a(Mapping),
                *(partial(cx.emit, truth.in_, [k, subject], pattern) for k in keys),
            ]
            tests += [
                part(inner, partial(cx.emit, getitem, [subject, key], pattern)) for key, inner in zip(keys, parts)
            ]

            def bind_others() -> Node:
                copy = call_builtin(cx, dict, [subject], pattern)
                for key in keys:
                    cx.emit(delitem, [copy, key], pattern)
                return bind(remainder, copy)

            return _all(cx, [*tests, *([bind_others] if remainder else [])], pattern)
        case ast.MatchClass(source, parts, names, named):
            cls = lower(cx, source)

            def positional(index: int) -> Node:
                if isinstance(cls, Constant) and cls.value in _MATCH_THEMSELVES:
                    return subject
                order = cx.emit(core.attribute, [cls, member("__match_args__")], pattern)
                return call_builtin(cx, getattr, [subject, cx.emit(getitem, [order, literal(index)], pattern)], pattern)

            tests = [lambda: is_a(cls), *(part(inner, partial(positional, i)) for i, inner in enumerate(parts))]
            for name, inner in zip(names, named):
                tests.append(partial(call_builtin, cx, hasattr, [subject, literal(name)], pattern))
                tests.append(part(inner, partial(cx.emit, core.attribute, [subject, member(name)], pattern)))
            return _all(cx, tests, pattern)
    raise cx.refuse("this pattern", pattern)
