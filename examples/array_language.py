"""A small functional array language, which gets its types, errors, optimization and gradients from anfer.

python examples/array_language.py
"""

import operator

import numpy as np
from lark import Lark, UnexpectedInput

import anfer
from anfer.ir import Builder, Source

GRAMMAR = r"""
start: "main" names "=" expr
names: "(" NAME ("," NAME)* ")"

?expr: "let" NAME "=" expr "in" expr                -> let
     | "let" names "=" expr "in" expr               -> unpack
     | "let" "rec" NAME names "=" expr "in" expr    -> recursive
     | "fun" names "=>" expr                        -> function
     | "if" expr "then" expr "else" expr            -> choice
     | comparison
?comparison: sum | sum COMPARE sum                  -> binary
?sum: product | sum (PLUS | MINUS) product          -> binary
?product: factor | product TIMES factor             -> binary
?factor: atom | MINUS factor                        -> negative
?atom: NUMBER                                       -> number
     | NAME                                         -> variable
     | atom "(" expr ("," expr)* ")"                -> call
     | "(" expr ("," expr)+ ")"                     -> tuple
     | "(" expr ")"

COMPARE: "<=" | ">=" | "==" | "<" | ">"
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/" | "@"
%import common (CNAME, NUMBER, WS, SH_COMMENT)
NAME: CNAME
%ignore WS
%ignore SH_COMMENT
"""
PARSER = Lark(GRAMMAR, parser="lalr", propagate_positions=True)
OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "@": "matmul"}
OPERATORS |= {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq"}
LIBRARY = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "tanh", "sum", "mean", "maximum", "transpose")}


def compile_program(text, path="<program>"):
    """The graph of a program's `main`."""
    source, b = Source(path, text), Builder()

    def span(at):
        return source.span(at.line, at.column, at.end_line, at.end_column)

    def function(names, body, scope):
        return lambda *values: lower(body, scope | dict(zip(names, values)))

    def lower(tree, scope):
        """The node for an expression. `scope` maps names to nodes."""
        with b.at(span(tree.meta)):
            match tree.data, tree.children:
                case "number", [digits]:
                    return int(digits) if digits.isdigit() else float(digits)
                case "variable", [name]:
                    if name not in scope:
                        raise anfer.AnferError([anfer.Diagnostic("name", f"{name} is not defined", b.span)])
                    return scope[name]
                case "binary", [left, symbol, right]:
                    return b.apply(getattr(operator, OPERATORS[symbol]), lower(left, scope), lower(right, scope))
                case "negative", [_, operand]:
                    return b.apply(operator.neg, lower(operand, scope))
                case "tuple", items:
                    return b.apply(anfer.ops.make_tuple, *[lower(item, scope) for item in items])
                case "call", operands:
                    return b.call(*[lower(operand, scope) for operand in operands])
                case "choice", [test, then, otherwise]:
                    return b.cond(lower(test, scope), lambda: lower(then, scope), lambda: lower(otherwise, scope))
                case "function", [names, body]:
                    return b.function("fun", words(names), function(words(names), body, scope))
                case "let", [name, value, body]:
                    return lower(body, scope | {name: lower(value, scope)})
                case "unpack", [names, value, body]:
                    whole = lower(value, scope)
                    parts = {name: b.apply(anfer.ops.tuple_getitem, whole, i) for i, name in enumerate(words(names))}
                    return lower(body, scope | parts)
                case "recursive", [name, names, value, body]:
                    inner = function([name, *words(names)], value, scope)
                    return lower(body, scope | {name: b.function(str(name), words(names), inner, recursive=True)})

    try:
        tree = PARSER.parse(text)
    except UnexpectedInput as error:
        place = source.span(error.line, error.column, error.line, error.column)
        raise anfer.AnferError([anfer.Diagnostic("syntax", "the program cannot go on like this", place)]) from None
    names, body = tree.children
    with b.at(span(tree.meta)):
        return b.graph("main", words(names), function(words(names), body, LIBRARY))


def words(names):
    return [str(name) for name in names.children]


NETWORK = """\
main(w, x, depth) =
  let layer = fun (h) => tanh(h @ w) in
  let rec repeat(f, h, n) = if n <= 0 then h else repeat(f, f(h), n - 1) in
  let moments = fun (h) => (mean(h), mean(h * h)) in
  let (first, second) = moments(repeat(layer, x, depth)) in
  second - first * first
"""


def main():
    graph = compile_program(NETWORK, "network.arr")
    types = anfer.spec("f32[N, N]"), anfer.spec("f32[B, N]"), anfer.spec("int")
    print(anfer.infer(graph, *types).result)

    try:
        anfer.infer(graph, anfer.spec("f32[3, 3]"), anfer.spec("f32[B, 4]"), 2)
    except anfer.AnferError as error:
        print(error)

    program = anfer.optimize(graph, *types)
    assert not program.counts().keys() & {"make_tuple", "tuple_getitem"}
    print(program.source)

    random = np.random.default_rng(0)
    w, x = random.normal(size=(3, 3)), random.normal(size=(5, 3))
    print(anfer.grad(graph)(w, x, 4))


if __name__ == "__main__":
    main()
