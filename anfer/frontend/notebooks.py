"""The code cells of a Jupyter notebook, as plain Python with every line and column in its place."""

import ast
import json
import re
from typing import Any

from anfer.ir.errors import refusal
from anfer.ir.source import Source, Span

UNKNOWN_VALUE = "__magic__"  # a name that no module binds, and whose value is `Any`
_RUN_THEIR_CELL = frozenset({"time", "capture", "prun", "debug"})
_BIND_NAMES = frozenset({"run", "pylab", "store", "load", "load_ext", "capture", "cython", "R", "sql", "paste"})
_CELL_MAGIC = re.compile(r"\s*%%(\w+).*")
_LINE_MAGIC = re.compile(r"(\s*)((?:[\w.,() ]+=\s*)?)(?:%(\w+)|!(?!=)|\?+[\w.]+\s*$|[\w.]+\?+\s*$)")
_BARE_MAGIC = re.compile(r"(pip|conda|cd|ls|cat|mkdir|matplotlib|run|pylab) +[\w./~-]")


def cells_of(path: str, text: str) -> list[tuple[Source, str, bool]]:
    """Each cell as written and as Python, and whether its magics may bind names. All cells count, from 1."""
    try:
        notebook = json.loads(text)
        if not _is_python(notebook.get("metadata", {})):
            return []
        texts = {n: "".join(c["source"]) for n, c in enumerate(notebook["cells"], 1) if c["cell_type"] == "code"}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise refusal("read", f"not a notebook of format 4: {cause}", Span(Source(path, ""), 1, 0, 1, 0)) from None
    sources = [Source(path, re.sub(r"\r\n?", "\n", written), number) for number, written in texts.items()]
    return [(source, *_plain(source.text)) for source in sources]


def _is_python(metadata: Any) -> bool:
    language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language")
    return str(language or "python").lower().startswith("python")


def _plain(text: str) -> tuple[str, bool]:
    magics: set[str | None] = set()
    if whole := _CELL_MAGIC.match(text):
        magics.add(whole[1])
        text = "\n" * whole[0].count("\n") + text[whole.end() :] if whole[1] in _RUN_THEIR_CELL else ""
    lines = text.split("\n")
    # Only a line that Python rejects is a magic: `% b` may go on with an expression, and `!` may be inside a string.
    for number in iter(lambda: _rejected_line(lines), None):
        line = lines[number]
        if found := _LINE_MAGIC.match(line):
            indent, target, name = found.groups()
            timed = name == "time" and not target
            # `if 1:` and spaces take the place of `%time`, so the statement keeps its columns.
            lines[number] = f"{indent}if 1:{line[found.end() :]}" if timed else f"{indent}{target}{UNKNOWN_VALUE}"
        elif found := _BARE_MAGIC.match(line):
            name, lines[number] = found[1], ""
        else:
            break
        magics.add(name)
        while line.endswith("\\") and name != "time" and number + 1 < len(lines):
            number += 1
            line, lines[number] = lines[number], ""
    return "\n".join(lines), bool(magics & _BIND_NAMES)


def _rejected_line(lines: list[str]) -> int | None:
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        # The tokenizer may object to a later line, or to an apostrophe in a magic, before the parser objects.
        return min((error.lineno or 1), len(lines)) - 1
    except (ValueError, RecursionError, MemoryError):
        pass
    return None
