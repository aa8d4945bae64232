"""Giving variables their names, and freeing what they hold.

Values share a name when one is dead before the next is defined, which is how `x = f(x)` comes back. Statements are
numbered in order. A value is live at a statement if it has a later use that control can reach from there; a value
that a loop uses but does not define counts as used at the loop's end.
"""

from __future__ import annotations

import heapq
from bisect import bisect_right
from collections.abc import Collection, Container, Iterable, Sequence
from typing import NamedTuple

from anfer.backend.names import NameSupply
from anfer.backend.python.code import (
    Assign,
    Block,
    Copy,
    Declare,
    Guarded,
    If,
    Leave,
    Loop,
    Part,
    Release,
    Statement,
    Variable,
    identifier,
    leaves,
    variables,
)

_PROBES = 4  # numbered forms of a name that are tried before a new one is made
_FOREVER = 2**62


class _Numbering:
    """Records the uses of each variable, and the position at which each block and compound statement ends."""

    def __init__(self) -> None:
        self.position = 0
        self.ends: dict[int, int] = {}
        self.loops: list[dict[Variable, None]] = []

    def use(self, parts: Iterable[Part]) -> None:
        position, loops = self.position, self.loops
        for part in parts:
            if type(part) is Variable:
                part.uses.append(position)
                if part.loops < len(loops):
                    loops[part.loops][part] = None

    def define(self, defined: Iterable[Variable]) -> None:
        for variable in defined:
            variable.loops = len(self.loops)

    def block(self, block: Block) -> None:
        for statement in block:
            self.position += 1
            if type(statement) is Assign:
                self.use(statement.value.parts)
                if self.loops:
                    self.define(variables(statement.target))
            else:
                self.statement(statement)
        self.ends[id(block)] = self.position

    def statement(self, statement: Statement) -> None:
        match statement:
            case Declare(variable):
                self.define([variable])
            case Copy(pairs, stored):
                for target, value in pairs:
                    self.use([*value.parts, target] if stored else value.parts)
            case Leave(_, parts):
                self.use(parts)
            case If(test, then, otherwise, results):
                self.use(test.parts)
                self.block(then)
                self.block(otherwise)
                self.define(results)
            case Loop(start, carried, iterable, target, body):
                self.statement(start)
                self.position += 1  # the iterable is read after the carried variables are set
                self.use(iterable.parts if iterable else ())
                self.define([variable for each in carried for variable in (each.inside, each.after)])
                self.loops.append({each.inside: None for each in carried if each.shielded})
                self.define([*variables(target), *(each.inside for each in carried if not each.shielded)])
                self.block(body)
                self.position += 1
                self.use(self.loops.pop())
            case Guarded(clauses):
                for clause in clauses:
                    self.position += 1
                    self.use(clause.value.parts if clause.value else ())
                    (self.use if clause.stored else self.define)(variables(clause.target))
                    self.block(clause.body)
        self.ends[id(statement)] = self.position


class _Gap(NamedTuple):
    """Positions after `start`, up to `stop`, that control cannot reach from the present block."""

    start: int
    stop: int
    outer: _Gap | None


class Naming:
    def __init__(self, taken: Container[str], rebound: Container[str] | None) -> None:
        self.taken = taken
        self.rebound = rebound  # the variables that the source assigns again or deletes, if that is known
        self.holders: dict[str, Variable] = {}
        self.trail: list[tuple[str, Variable | None]] = []
        self.exclusive: set[str] = set()
        self.names = NameSupply(temporary="t")
        self.position = 0
        self.ends: dict[int, int] = {}
        self.gap: _Gap | None = None
        self.horizon: int | None = _FOREVER  # the last position that a jump certainly skips
        self.dying: list[tuple[int, int, Variable]] = []  # a heap of the present block's heavy variables

    def run(self, parameters: Sequence[Variable], body: Block) -> Block:
        """Parameters that have a name keep it."""
        numbering = _Numbering()
        numbering.block(body)
        self.ends = numbering.ends
        chosen = {parameter.name for parameter in parameters}
        for parameter in parameters:
            parameter.name = parameter.name or self.choose(parameter, 0, chosen)
            parameter.heavy &= self.rebound is not None and parameter.wanted in self.rebound
            chosen.add(parameter.name)
        self.names.used |= chosen
        return self.block(body, parameters)

    # Names.

    def is_live(self, variable: Variable, after: int) -> bool:
        uses, gap = variable.uses, self.gap
        while uses and uses[-1] > after:
            if gap is None:
                return True
            use = uses[bisect_right(uses, after)]
            while gap and gap.stop < use:
                gap = gap.outer
            if gap is None or use <= gap.start:
                return True
            after = gap.stop
        return False

    def is_free(self, name: str, after: int, successor: Variable) -> bool:
        holder = self.holders.get(name)
        if holder is None:
            return name not in self.taken and name not in self.exclusive
        if holder.held and (holder.wanted != successor.wanted or (holder.own and not successor.own)):
            return False  # taking its name would release it
        return name not in self.exclusive and not self.is_live(holder, after)

    def choose(self, variable: Variable, after: int, avoided: Collection[str] = ()) -> str:
        target, source, wanted = variable.target, variable.source, variable.wanted
        base = identifier(wanted) if wanted else "t"
        kin = source and source.name and (wanted is None or source.wanted in (None, wanted))
        for name in (target.name if target else "", source.name if source and kin else "", base):
            if name and name not in avoided and self.is_free(name, after, variable):
                return name
        for serial in range(1, _PROBES):
            if (name := self.names.numbered(base, serial)) not in avoided and self.is_free(name, after, variable):
                return name
        return self.names.fresh(base, self.taken, avoided)

    def fresh(self, wanted: str) -> str:
        return self.names.fresh(identifier(wanted), self.taken)

    def hold(self, variable: Variable, frees: bool = True) -> None:
        name = variable.name
        earlier = self.holders.get(name)
        if earlier is not None and earlier is not variable:
            earlier.unsure = True
        self.trail.append((name, earlier))
        self.holders[name] = variable
        self.names.used.add(name)
        if frees and variable.heavy and not self.lasts(variable):
            last = variable.uses[-1] if variable.uses else 0
            heapq.heappush(self.dying, (last, len(self.trail), variable))

    def lasts(self, variable: Variable) -> bool:
        """Whether the source too keeps the value until the function ends."""
        same = variable.own and variable.name == variable.wanted
        return variable.held or (same and variable.name not in (self.rebound or ()))

    def define(self, variable: Variable) -> None:
        variable.name = self.choose(variable, self.position)
        self.hold(variable)

    # Statements.

    def block(self, block: Block, bound: Sequence[Variable] = ()) -> Block:
        """The block without its idle copies, and with its releases. `bound` are the variables that its header binds."""
        mark, outer, self.dying = len(self.trail), self.dying, []
        for variable in bound:
            self.hold(variable) if variable.name else self.define(variable)
        named: Block = []
        for statement in block:
            if self.dying and self.dying[0][0] <= self.position and not _is_quick_exit(statement):
                self.release(named)
            self.position += 1
            if type(statement) is Assign and type(statement.target) is Variable:
                self.assign(statement, statement.target, named)
            elif self.statement(statement):
                named.append(statement)
        if not leaves(block):
            self.release(named)
        for name, earlier in reversed(self.trail[mark:]):
            self.holders.pop(name) if earlier is None else self.holders.update({name: earlier})
        del self.trail[mark:]
        self.dying = outer
        return named

    def release(self, named: Block) -> None:
        dead = []
        while self.dying and self.dying[0][0] <= self.position:
            variable = heapq.heappop(self.dying)[2]
            if self.holders[variable.name] is variable:
                # Release a copy of the record, since a later variable of this name may set `unsure` on the original.
                dead.append(Variable(own=variable.own, name=variable.name, unsure=variable.unsure))
        if dead:
            named.append(Release(dead))

    def assign(self, statement: Assign, target: Variable, named: Block) -> None:
        if statement.value.update and target.source and self.is_free(target.source.name, self.position, target):
            target.name = target.source.name
            self.hold(target)
        else:
            self.define(target)
        if named and type(last := named[-1]) is Release:  # the source would free it here too
            last.variables = [each for each in last.variables if not (each.own and each.name == target.name)]
            if not last.variables:
                named.pop()
        source = statement.value.variable
        if source is None or source.name != target.name:
            named.append(statement)

    def statement(self, statement: Statement) -> bool:
        """Names what it defines. Answers whether it still does anything."""
        match statement:
            case Assign(target):
                for variable in variables(target):
                    self.define(variable)
            case Declare(variable):
                variable.name = self.fresh(variable.wanted or "cell")  # so that it starts unbound
                self.hold(variable)
                return False
            case Copy():
                for target, _ in statement.pairs:
                    if self.holders.get(target.name) is not target:
                        self.hold(target, frees=False)
                return _drop_idle(statement)
            case If():
                self.conditional(statement)
            case Loop():
                self.loop(statement)
            case Guarded(clauses):
                horizon, self.horizon = self.horizon, None
                for clause in clauses:
                    self.position += 1
                    bound = [] if clause.stored else variables(clause.target)
                    for caught in bound if clause.word == "except" else ():
                        # Python unbinds this name when the handler ends.
                        caught.name, caught.heavy = self.fresh(caught.wanted or "error"), False
                        self.exclusive.add(caught.name)
                    clause.body = self.block(clause.body, bound)
                self.horizon = horizon
        return True

    def conditional(self, statement: If) -> None:
        end, gap, chosen = self.ends[id(statement)], self.gap, set[str]()
        for result in statement.results:
            result.name = self.choose(result, end, chosen)
            chosen.add(result.name)
        self.names.used |= chosen
        named = []
        for branch in (statement.then, statement.otherwise):
            start = self.ends[id(branch)]
            stop, outer = self.horizon if self.horizon and leaves(branch) else end, gap
            while outer and outer.start <= stop:
                stop, outer = max(stop, outer.stop), outer.outer
            self.gap = _Gap(start, stop, outer) if start < stop else outer
            named.append(self.block(branch))
        self.gap, (statement.then, statement.otherwise) = gap, named
        for result in statement.results:
            self.hold(result)

    def loop(self, statement: Loop) -> None:
        chosen: set[str] = set()
        for each in statement.carried:
            each.inside.target, source = each.after.target, each.inside.source
            name = self.choose(each.inside, self.position + 1, chosen)
            # Keeping the name needs no copy, as in `for i in range(n): n += 1`. A copy comes before the iterable is
            # read, so its name must be free by then.
            if source is None or name != source.name:
                name = self.choose(each.inside, self.position, chosen)
            each.inside.name = each.after.name = name
            chosen.add(each.inside.name)
        self.position += 1
        for each in statement.carried:
            self.hold(each.inside, frees=False)
        _drop_idle(statement.start)
        horizon, self.horizon = self.horizon, self.ends[id(statement.body)]
        statement.body = self.block(statement.body, variables(statement.target))
        self.horizon = horizon
        self.position += 1
        for each in statement.carried:
            each.after.unsure = not each.after.uses
            self.hold(each.after)


def _drop_idle(copy: Copy) -> bool:
    copy.pairs = [(to, value) for to, value in copy.pairs if not (value.variable and value.variable.name == to.name)]
    return bool(copy.pairs)


def _is_quick_exit(statement: Statement) -> bool:
    """Whether it ends the function, and so frees everything, without computing more."""
    if type(statement) is not Leave or statement.word in ("break", "continue"):
        return False
    return statement.word != "return" or statement.value is None or statement.value.depth == 0
