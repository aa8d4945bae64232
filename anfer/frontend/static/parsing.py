"""Parsing source with Python's own parser, with its errors at the places that the user sees."""

import ast
import sys
from collections.abc import Iterable

from anfer.frontend.static.versions import excused
from anfer.ir.errors import AnferError, Diagnostic, refusal
from anfer.ir.source import Source, Span

_TOO_DEEP = "the code is nested too deeply for Python"


def parse(source: Source, code: str) -> ast.Module:
    """`code` is the source's text, or stands for it line by line. Places in the result count within `code`."""
    try:
        return ast.parse(code)
    except SyntaxError as error:
        start = error.lineno or 1, max(error.offset or 1, 1)
        end = max(start, (error.end_lineno or 0, max(error.end_offset or 1, 1)))
        span = Source(source.path, code).span(*start, *end)._replace(source=source)
        message = f"{error.msg} (in Python {sys.version_info.major}.{sys.version_info.minor})"
        raise AnferError([excused(Diagnostic("syntax", message, span))]) from None
    except ValueError as error:
        raise refusal("syntax", str(error), source.span(1, 1, 1, 1)) from None
    except (RecursionError, MemoryError):
        raise refusal("syntax", _TOO_DEEP, source.span(1, 1, 1, 1)) from None


def confirm_compiles(source: Source, statements: Iterable[ast.stmt], flags: int = 0) -> None:
    """The parser accepts some code that the compiler refuses, such as `return` outside a function."""
    try:
        compile(ast.Module(list(statements), []), "<checked>", "exec", flags, dont_inherit=True, optimize=0)
    except SyntaxError as error:
        start = error.lineno or 1, max((error.offset or 1) - 1, 0)  # the compiler counts bytes, unlike the parser
        end = max(start, (error.end_lineno or 0, (error.end_offset or 1) - 1))
        raise refusal("syntax", error.msg, Span(source, *start, *end)) from None
    except (RecursionError, MemoryError):
        raise refusal("syntax", _TOO_DEEP, source.span(1, 1, 1, 1)) from None
