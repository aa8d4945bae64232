"""Writing named statements as lines, in the forms that a person would choose."""

from __future__ import annotations

from collections.abc import Callable

from anfer import limits
from anfer.backend.python.code import (
    CHOICE,
    OR,
    TUPLE,
    YIELD,
    Assign,
    Block,
    Copy,
    Expression,
    Guarded,
    If,
    Leave,
    Loop,
    Release,
    Statement,
    Target,
    Unpacking,
    Variable,
    leaves,
    negation,
    text,
)
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Constant
from anfer.ir.source import Span

INDENT = "    "
_DISPLAYS = {core.make_tuple: "()", core.make_list: "[]", core.make_dict: "{}"}


class Printer:
    def __init__(self, fresh: Callable[[str], str], span: Span) -> None:
        self.fresh, self.span = fresh, span
        self.lines: list[str] = []
        self.starts: dict[int, Statement] = {}  # by index into the lines
        self.blocks = 0

    def suite(self, block: Block, indent: str, implied: str | None = None) -> None:
        """An indented block. `implied` is the jump that reaching its end makes anyway."""
        if len(indent) > len(INDENT) * limits.PYTHON_INDENTS or self.blocks > limits.PYTHON_BLOCKS:
            raise refusal("limit", "the program nests more deeply than Python allows", self.span)
        count = len(self.lines)
        if block and type(last := block[-1]) is Leave and last.word == implied and not last.parts:
            block = block[:-1]
        self.statements(block, indent)
        if len(self.lines) == count:
            self.lines.append(f"{indent}pass")

    def statements(self, block: Block, indent: str) -> None:
        pending = block[::-1]
        previous: Statement | None = None
        while pending:
            self.starts[len(self.lines)] = statement = pending.pop()
            match statement:
                case _ if type(statement) is Assign:  # by far the commonest, and quicker than a pattern
                    self.assign(statement.target, statement.value, indent)
                case Release(variables):
                    self.release(variables, indent)
                case Copy():
                    self.copy(statement, indent)
                case Leave("unreachable", parts):
                    if not (previous and _never_ends(previous)):
                        self.lines.append(indent + text(parts))
                case Leave("return", [_, *_], Expression() as value):
                    self.ending_in(indent, "return ", value)
                case Leave(word, parts):
                    self.lines.append(f"{indent}{word}{text(parts)}")
                case If():
                    pending += self.conditional(statement, indent)[::-1]
                case Loop():
                    self.loop(statement, indent, previous)
                case Guarded(clauses):
                    self.blocks += 1
                    for clause in clauses:
                        head = f" {text(clause.value.within(CHOICE))}" if clause.value else ""
                        bound = f" as {clause.target.name}" if clause.target else ""
                        self.lines.append(f"{indent}{clause.word}{head}{bound}:")
                        self.suite(clause.body, indent + INDENT)
                    self.blocks -= 1
            previous = statement

    def assign(self, target: Target | None, value: Expression, indent: str, stepwise: bool = True) -> None:
        if target is None:
            self.lines.append(indent + text(value.within(YIELD)))
            return
        if value.update and type(target) is Variable:
            old, change = value.operands
            same = old.variable is not None and old.variable.name == target.name
            if same or (stepwise and target.name not in _reads(change)):
                if not same:
                    self.assign(target, old, indent)
                self.lines.append(f"{indent}{target.name} {value.update} {text(change.within(TUPLE))}")
                return
        self.ending_in(indent, f"{_target(target)} = ", value)

    def ending_in(self, indent: str, start: str, value: Expression) -> None:
        """A tuple, list or dict that is too long for the line gets a line for each item."""
        line = f"{indent}{start}{text(value.within(TUPLE if start == 'return ' else YIELD))}"
        if len(line) > limits.LINE_WIDTH and value.node and (brackets := _DISPLAYS.get(value.node.primitive)):
            items = [text(item.within(CHOICE)) for item in value.operands]
            if brackets == "{}":
                items = [f"{key}: {item}" for key, item in zip(items[::2], items[1::2])]
            inner = [f"{indent}{INDENT}{item}," for item in items]
            line = "\n".join([f"{indent}{start}{brackets[0]}", *inner, f"{indent}{brackets[1]}"])
        self.lines.append(line)

    def copy(self, copy: Copy, indent: str) -> None:
        """One line for each pair, unless a later value reads a variable that an earlier line would have changed."""
        pairs = sorted(copy.pairs, key=lambda pair: pair[1].depth == 0)  # what may raise goes first
        changed: set[str] = set()
        for target, value in pairs:
            if changed & _reads(value):
                values = ", ".join(text(value.within(CHOICE)) for _, value in copy.pairs)
                self.lines.append(f"{indent}{', '.join(target.name for target, _ in copy.pairs)} = {values}")
                return
            changed.add(target.name)
        for target, value in pairs:
            self.assign(target, value, indent, stepwise=not copy.stored)

    def release(self, variables: list[Variable], indent: str) -> None:
        if sure := [each.name for each in variables if not each.unsure]:
            self.lines.append(f"{indent}del {', '.join(sure)}")
        if unsure := [each.name for each in variables if each.unsure]:
            self.lines.append(f"{indent}{' = '.join(unsure)} = None")

    def conditional(self, statement: If, indent: str) -> Block:
        """Gives the statements that need no `else`, since the other branch leaves."""
        test, then, otherwise, inner = statement.test, statement.then, statement.otherwise, indent + INDENT
        if not then and (message := _assertion(otherwise)) is not None:
            self.lines.append(f"{indent}assert {text(test.within(CHOICE))}{message}")
            return []
        if (otherwise and not then) or (leaves(otherwise) and not leaves(then)):
            test, then, otherwise = negation(test), otherwise, then
        self.lines.append(f"{indent}if {text(test.within(CHOICE))}:")
        self.suite(then, inner)
        if leaves(then):
            return otherwise
        while len(otherwise) == 1 and type(branch := otherwise[0]) is If:
            self.starts[len(self.lines)] = branch
            self.lines.append(f"{indent}elif {text(branch.test.within(CHOICE))}:")
            self.suite(branch.then, inner)
            otherwise = branch.otherwise
        if otherwise:
            self.lines.append(f"{indent}else:")
            if len(indent) > len(INDENT) * limits.LADDER_INDENTS:
                self.ladder(otherwise, inner)
            else:
                self.suite(otherwise, inner)
        return []

    def ladder(self, block: Block, indent: str) -> None:
        """A long chain of `else: ...; if ...` at one depth. A flag says that no branch has been taken yet."""
        flag, inner = self.fresh("undecided"), indent + INDENT
        self.lines.append(f"{indent}{flag} = True")
        while block:
            self.lines.append(f"{indent}if {flag}:")
            *before, last = [statement for statement in block if type(statement) is not Release]
            if type(last) is not If:
                return self.suite(block, inner)
            self.statements(before, inner)
            self.starts[len(self.lines)] = last
            self.lines += [f"{inner}if {text(last.test.within(CHOICE))}:", f"{inner}{INDENT}{flag} = False"]
            self.statements(last.then, inner + INDENT)
            block = last.otherwise

    def loop(self, loop: Loop, indent: str, previous: Statement | None) -> None:
        if type(previous) is Assign and previous.target is loop.gathers and (made := _comprehension(loop)):
            self.starts[len(self.lines) - 1] = loop
            self.lines[-1] = f"{indent}{_target(previous.target)} = {made}"  # type: ignore[arg-type]
            return
        self.copy(loop.start, indent)
        body = loop.body
        if loop.iterable and loop.target:
            self.lines.append(f"{indent}for {_target(loop.target)} in {text(loop.iterable.within(CHOICE))}:")
        elif type(head := body[0]) is If and not head.then and _is_break(head.otherwise):
            self.lines.append(f"{indent}while {text(head.test.within(CHOICE))}:")
            body = body[1:]
        else:
            self.lines.append(f"{indent}while True:")
        self.blocks += 1
        self.suite(body, indent + INDENT, "continue")
        self.blocks -= 1


def _reads(value: Expression) -> set[str]:
    return {part.name for part in value.parts if type(part) is Variable}


def _target(target: Target, nested: bool = False) -> str:
    if type(target) is not Unpacking:
        return target.name  # type: ignore[union-attr]
    items = ["*" * (i == target.star) + _target(item, True) for i, item in enumerate(target.items)]
    inside = ", ".join(items) + "," * (len(items) == 1)
    return f"({inside})" if nested or len(items) < 2 else inside


def _is_break(block: Block) -> bool:
    return len(block) == 1 and type(block[0]) is Leave and block[0].word == "break"


def _never_ends(statement: Statement) -> bool:
    match statement:
        case Guarded(clauses):
            return all(leaves(clause.body) for clause in clauses if clause.word != "finally") and len(clauses) > 1
        case Loop(iterable=None):
            return True
    return type(statement) is Leave


def _assertion(block: Block) -> str | None:
    """What follows the test of the `assert` that the block is the failure of."""
    if len(block) != 1 or type(only := block[0]) is not Leave or only.word != "raise" or only.value is None:
        return None
    error, node = only.value, only.value.node
    if error.parts == ["AssertionError"]:
        return ""
    if node and len(node.args) == 2 and type(node.args[0]) is Constant and node.args[0].value is AssertionError:
        return None if node.keywords else f", {text(error.operands[1].within(CHOICE))}"
    return None


def _comprehension(loop: Loop) -> str | None:
    """The loop as a comprehension, if it does nothing but add to its container."""
    clauses: list[str] = []
    statement: Statement = loop
    while True:
        match statement:
            case Loop(_, [], Expression() as iterable, Variable() | Unpacking() as target, block):
                clauses.append(f"for {_target(target)} in {text(iterable.within(OR))}")
            case If(test, block, []):
                clauses.append(f"if {text(test.within(OR))}")
            case Assign(None, Expression(parts=[container, ".append", *_], operands=[_, item])):
                return f"[{text(item.within(CHOICE))} {' '.join(clauses)}]" if container is loop.gathers else None
            case _:
                return None
        kept = [each for each in block if type(each) is not Release and getattr(each, "word", "") != "continue"]
        if len(kept) != 1:
            return None
        statement = kept[0]
