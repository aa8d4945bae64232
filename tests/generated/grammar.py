"""What a part of the generated language consists of.

Every variable keeps one sort for its whole life, so any statement is valid wherever its variables are in scope. In a
template, {sort} is any expression of that sort, {sort!s} is a variable of it, and a line `...` is a block.
A smooth template can be differentiated, and a rough one need not be.
"""

from attrs import Factory, frozen


@frozen(kw_only=True)
class Grammar:
    definitions: str = ""  # top-level code that the templates need
    start: dict = Factory(dict)  # the first values of the variables that it adds, by sort
    smooth: dict = Factory(dict)  # expressions, by sort
    rough: dict = Factory(dict)
    smooth_statements: list = Factory(list)
    rough_statements: list = Factory(list)
    results: list = Factory(list)  # numbers or arrays that `main` also returns

    setup: str = ""  # a line that the caller of `main` runs first
    arguments: dict = Factory(dict)  # more parameters of `main`, and what the caller passes for them
    changes: list = Factory(list)  # statements that the caller may run between two calls
    context: str = ""  # a context manager around each call
    state: list = Factory(list)  # expressions for what a call leaves behind in the module

    has_errors: bool = False  # some lines must fail if they are reached, so `infer` and `check` rightly object
    may_refuse: bool = False  # a gradient may be refused, since it passes through code that anfer does not follow

    def expressions(self, sort, smooth):
        return self.smooth.get(sort, []) + ([] if smooth else self.rough.get(sort, []))

    def statements(self, smooth):
        return self.smooth_statements + ([] if smooth else self.rough_statements)
