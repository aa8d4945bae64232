"""Writes a random function from grammars: the ordinary one, with those of some edges mixed in."""

from tests.generated.ordinary import FAULTS, ORDINARY

# The shares of statements and of expressions that come from the edges.
EDGE_STATEMENTS = 0.25
EDGE_EXPRESSIONS = 0.2

_SMOOTH_RESULT = "np.sum(np.sin({vec!s})) + np.sin({num!s}) + np.sum(np.sin({list!s}[-1] + {mat!s}))"
_ROUGH_RESULT = (
    "{vec!s}, {vec!s}, {mat!s}, {num!s}, {int!s}, {list!s}, {dict!s}, {opt!s}, {box!s}.v, "
    "{blob!s}, {thing!s}, {grid!s}, {boxes!s}[-1].v"
)


class _Slot:
    def __init__(self, writer, sort, depth, chosen):
        self.writer, self.sort, self.depth, self.chosen = writer, sort, depth, chosen

    def __format__(self, spec):
        return self.writer.expression(self.sort, self.depth)

    def __str__(self):
        self.chosen.append(self.writer.variable(self.sort))
        return self.chosen[-1]


class _Slots(dict):
    """{same} is the variable that was chosen last, and {first} the one that was chosen first."""

    def __init__(self, writer, depth):
        self.writer, self.depth, self.chosen = writer, depth, []

    def __missing__(self, sort):
        if sort in ("same", "first"):
            return self.chosen[-1 if sort == "same" else 0]
        return _Slot(self.writer, sort, self.depth, self.chosen)


class Writer:
    def __init__(self, pick, smooth, edges):
        self.pick, self.smooth, self.edges = pick, smooth, edges
        self.variables, self.opening = {}, []
        for grammar in (ORDINARY, *edges):
            for sort, values in grammar.start.items():
                names = self.variables.setdefault(sort, [])
                for value in values:
                    names.append(f"{sort}_{len(names)}")
                    self.opening.append(f"    {names[-1]} = {value}")
        self.serial = 0
        self.callable = True  # a function's body calls no function variable, which could be the function itself

    def variable(self, sort):
        return self.pick.choice(self.variables[sort])

    def fill(self, template, depth):
        return template.format_map(_Slots(self, depth))

    def expression(self, sort, depth):
        special = [template for edge in self.edges for template in edge.expressions(sort, self.smooth)]
        if depth > 0 and special and self.pick.random() < (EDGE_EXPRESSIONS if sort in ORDINARY.start else 0.7):
            templates = special
        elif depth <= 0 or sort not in ORDINARY.start or self.pick.random() < 0.3:
            return self.variable(sort) if sort != "fun" or self.callable else "np.sin"
        elif not self.smooth and sort in ORDINARY.rough and self.pick.random() < 0.25:
            templates = ORDINARY.rough[sort]
        else:
            templates = ORDINARY.smooth[sort]
        return f"({self.fill(self.pick.choice(templates), depth - 1)})"

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def block(self, depth, looping, returns, count=None, **visible):
        for sort, name in visible.items():
            self.variables[sort].append(name)
        lines = [
            line for _ in range(count or self.pick.randint(1, 3)) for line in self.statement(depth, looping, returns)
        ]
        for sort in visible:
            self.variables[sort].pop()
        return ["    " + line for line in lines]

    def statement(self, depth, looping, returns):
        if self.edges and self.pick.random() < EDGE_STATEMENTS:
            return self.edge_statement(self.pick.choice(self.edges), depth, looping, returns)
        roll = self.pick.random()
        if roll < 0.35 and depth:
            return self.compound(depth - 1, looping, returns)
        if roll < 0.42 and looping:
            return [self.fill("if {bool}: " + self.pick.choice(["break", "continue"]), 2)]
        if roll < 0.44:
            return [self.fill("if {bool}: return ", 2) + returns()]
        if roll < 0.7:
            rough = not self.smooth and self.pick.random() < 0.6
            return [self.fill(self.pick.choice(ORDINARY.rough_statements if rough else ORDINARY.smooth_statements), 2)]
        sort = self.pick.choice([*self.variables, "vec", "vec", "vec"])
        return [f"{self.variable(sort)} = {self.expression(sort, 3)}"]

    def edge_statement(self, edge, depth, looping, returns):
        lines = []
        for line in self.fill(self.pick.choice(edge.statements(self.smooth)), 1).splitlines():
            if line.strip() != "...":
                lines.append(line)
            elif depth:
                lines += [line.removesuffix("    ...") + inner for inner in self.block(depth - 1, looping, returns)]
            else:
                lines.append(line.replace("...", self.fill("{num!s} += {num}", 1)))
        return lines

    def compound(self, depth, looping, returns):
        def body(looping=looping, **visible):
            return self.block(depth, looping, returns, **visible)

        i, row = self.fresh("i"), self.fresh("row")
        match self.pick.randrange(9 if self.smooth else 12):
            case 0 | 1:
                return [self.fill("if {bool}:", 2), *body(), *(["else:", *body()] if self.pick.random() < 0.6 else [])]
            case 2 | 3:
                count = self.pick.choice(["n", "2", "5", "len(x)", "1, n", "23" if depth == 0 else "3"])
                return [
                    f"for {i} in range({count}):",
                    *body(True, int=i),
                    *(["else:", *body()] if self.pick.random() < 0.2 else []),
                ]
            case 4:
                return [
                    self.fill(f"for {row} in " + self.pick.choice(["{list}[:3]", "{mat}", "({vec}, {vec})"]) + ":", 1),
                    *body(True, vec=row),
                ]
            case 5:
                header = self.pick.choice(
                    ["enumerate({list}[:3])", "zip(range(n), {mat})", "enumerate(reversed({list}[:4]))"]
                )
                return [self.fill(f"for {i}, {row} in {header}:", 1), *body(True, int=i, vec=row)]
            case 6:
                return [f"{i} = 0", f"while {i} < {self.pick.choice(['n', '3'])}:", f"    {i} += 1", *body(True)]
            case 7 | 8:
                return self.function(depth, row)
            case 9:
                caught = self.pick.choice(["IndexError", "(ValueError, ZeroDivisionError)", "Exception"])
                extra = self.pick.choice([[], ["else:"], ["finally:"]])
                risky = self.fill(self.pick.choice(["    {vec}[n]", "    {int} // n", "    {vec} + np.ones(n + 1)"]), 1)
                handlers = [f"except {caught}:", *body(), *(extra and [*extra, *body()])]
                return ["try:", *body(), risky, *body(), *handlers]
            case 10:
                manager = self.pick.choice(["np.errstate(all='ignore')", "contextlib.suppress(IndexError)"])
                return [f"with {manager}:", *body(), self.fill("    {vec}[n]", 1), *body()]
        return [
            self.fill("match {int}, {opt}:", 1),
            "    case (0 | 1, None):",
            *("    " + line for line in body()),
            f"    case (_, np.ndarray() as {row}):",
            *("    " + line for line in body(vec=row)),
        ]

    def function(self, depth, parameter):
        name, outer = self.fresh("inner"), self.callable
        self.callable = False
        shared = ", ".join(name for names in self.variables.values() for name in names)
        self.variables["vec"].append(parameter)
        body = self.block(depth, False, lambda: self.expression("vec", 1))
        result = self.expression("vec", 2)
        self.variables["vec"].pop()
        self.callable = outer
        return [
            f"def {name}({parameter}):",
            f"    nonlocal {shared}",
            *body,
            f"    return {result}",
            self.fill(self.pick.choice([f"{{vec!s}} = {name}({{vec}})", f"{{vec!s}} = twice({name}, {{vec}})"]), 1),
        ]

    def result(self):
        extras = [template for edge in self.edges for template in edge.results]
        if self.smooth:
            return self.fill(" + ".join([_SMOOTH_RESULT, *(f"np.sum(np.sin({extra}))" for extra in extras)]), 0)
        return self.fill(", ".join([_ROUGH_RESULT, *extras]), 0)

    def body(self, faulty):
        """The lines of `main`. Each edge has at least one statement among them."""
        parts = [self.block(2, False, self.result, 1) for _ in range(self.pick.randint(1, 6))]
        for edge in self.edges:
            lines = ["    " + line for line in self.edge_statement(edge, 1, False, self.result)]
            parts.insert(self.pick.randint(0, len(parts)), lines)
        if faulty:
            parts.append(["    " + self.fill(self.pick.choice(FAULTS), 1) + "  # fault"])
        return [*self.opening, *(line for part in parts for line in part), f"    return {self.result()}"]
