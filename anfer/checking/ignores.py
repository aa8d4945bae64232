"""`# anfer: ignore` comments."""

import contextlib
import functools
import io
import re
import tokenize

from anfer.frontend.static.notebooks import NotebookCell
from anfer.ir.errors import Diagnostic
from anfer.ir.source import Span

_COMMENT = re.compile(r"#\s*anfer:\s*ignore(-file)?(?![\w-])(?:\s*\[([^\]]*)\])?")
_WHOLE_FILE = 0
_TEXTS_KEPT = 64


def is_ignored(diagnostic: Diagnostic) -> bool:
    """A comment counts on any line of the statement that fails, or of a call that leads to it."""
    return any(_silences(span, diagnostic.code) for span in (diagnostic.span, *(c.span for c in diagnostic.chain)))


def _silences(span: Span, code: str) -> bool:
    source = span.source
    if isinstance(source, NotebookCell) and source.is_meant_to_raise:
        return True
    places = [(each, _WHOLE_FILE) for each in (source.notebook if isinstance(source, NotebookCell) else [source])]
    return any(
        not codes or code in codes
        for each, line in (*places, (source, span.line))
        if "anfer:" in each.text
        for text in (each.code if isinstance(each, NotebookCell) else [each.text])
        for codes in _comments(text).get(line, ())
    )


@functools.lru_cache(_TEXTS_KEPT)
def _comments(text: str) -> dict[int, list[list[str]]]:
    """The codes of the comments that apply to each line. A comment without codes applies to all."""
    found: dict[int, list[list[str]]] = {}
    pending: list[list[str]] = []
    first = None  # the line on which the present statement began
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT and (comment := _COMMENT.search(token.string)):
                codes = (comment[2] or "").replace(",", " ").split()
                if comment[1]:
                    found.setdefault(_WHOLE_FILE, []).append(codes)
                elif first is not None:
                    pending.append(codes)
            elif token.type == tokenize.NEWLINE and first is not None:
                found.update(dict.fromkeys(range(first, token.start[0] + 1), pending) if pending else {})
                first, pending = None, []
            elif first is None and token.string.strip() and token.type != tokenize.COMMENT:
                first = token.start[0]
    return found
