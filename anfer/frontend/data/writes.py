"""Whether code may write a file before it reads it. Most writers are unknown code, so this goes by the syntax."""

from __future__ import annotations

import ast
import fnmatch
import glob
import re
from collections.abc import Iterator, Sequence

from anfer import limits
from anfer.analysis.lattice.caches import remembered
from anfer.frontend.data.timeline import Outline, Timeline, outline_of
from anfer.frontend.static.files import File, once_for_each
from anfer.ir.source import Span
from anfer.ops.python.objects.definitions import last_name

_ANY = "*"
# These are given the name of the file.
_WRITERS = re.compile(
    r"_*(im|tif)?(save|write|export|dump)\w*|\w+_(save|write)|tofile|touch|open_memmap|\w*Writer"
    r"|to_(csv|excel|feather|file|hdf|json|netcdf|parquet|pickle|string)"
)
# These write files that no argument names, or run other programs.
_WRITE_ANYTHING = re.compile(
    r"\w*download\w*|extract(all)?|unpack_archive|copytree|system|[pP]open|check_(call|output)|run_(path|module)"
)
_WITH_DESTINATION = ("copyfile", "urlretrieve")
_OF_MODULES = {
    "subprocess": ("run", "call"),
    "shutil": ("copy", "copy2", "move"),
    "os": ("rename", "replace", "symlink"),
}
_OPENERS = ("open", "File", "memmap", "FileType", "ZipFile")
_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*(:\w*)?")
_WRITE_TO_STREAMS = ("writelines", "writerow", "writerows", "writeheader", "DictWriter", "writer", "dumps")
_PATH_KEYWORDS = re.compile(r"f|fp|fid|fname|file\w*|path\w*|name|dst|uri")
_ADDED_SUFFIXES = ("", ".npy", ".npz", ".mat", ".png")  # which writers add to a name that has none
_ONLY_SUFFIX = {"np.save": ".npy", "numpy.save": ".npy", "savez": ".npz", "savez_compressed": ".npz"}
_PICTURES = re.compile(r"(?i).*\.(png|jpe?g|gif|bmp|tiff?|webp)")
_SHELL = re.compile(r"\s*(?:!(?!\s*(?:pip|conda|ls|head|tail|cat|pwd|wc)\b[^>]*$)|%%?(?:bash|sh|script|run)\b)")


@remembered
def may_write_first(files: tuple[File, ...], name: str | None, read: Span) -> bool:
    """`name` is the last part of a path, or None for any. The first of the files is the script."""
    if any(name in file.written or (name is None and file.written) or _runs_shell(file, read) for file in files):
        return True
    timeline = _timeline_of(files)
    return any(
        timeline.may_precede(outline, call, read)
        for outline in timeline.outlines
        for call, patterns in _writes(outline)
        if (name is None or _may_name(call, patterns, name))
        and not (isinstance(call.func, ast.Name) and timeline.defines(call.func.id))
    )


@remembered
def _timeline_of(files: tuple[File, ...]) -> Timeline:
    return Timeline([outline_of(file) for file in files])


def _runs_shell(file: File, read: Span) -> bool:
    cells = (part.source for part in file.parts if part.source.cell and part.source.cell <= (read.source.cell or 0))
    return any(_SHELL.match(line) for cell in cells for line in cell.lines)


def _may_name(call: ast.Call, patterns: Sequence[str], name: str) -> bool:
    writer = last_name(call.func) or ""
    suffix = _ONLY_SUFFIX.get(writer) or _ONLY_SUFFIX.get(ast.unparse(call.func), "")
    if not name.endswith(suffix) or (writer in ("savefig", "imsave", "imwrite") and not _PICTURES.fullmatch(name)):
        return False
    lasts = (re.split(r"[/\\]", pattern.lower())[-1] for pattern in patterns)
    return any(fnmatch.fnmatchcase(name.lower(), last + added) for last in lasts for added in _ADDED_SUFFIXES)


@once_for_each
def _writes(outline: Outline) -> list[tuple[ast.Call, list[str]]]:
    """The calls that may write, each with glob patterns for the file."""
    found = ((call, list(_targets(call))) for call in outline.calls)
    return [
        (call, [pattern for target in targets for pattern in _patterns(outline, target, ())])
        for call, targets in found
        if targets
    ]


def _targets(call: ast.Call) -> Iterator[ast.expr | None]:
    """The expressions that may name the written file. None stands for any file."""
    name, owner = last_name(call.func) or "", getattr(call.func, "value", None)
    named = [each.value for each in call.keywords if each.arg is None or _PATH_KEYWORDS.fullmatch(each.arg)]
    if _WRITE_ANYTHING.fullmatch(name) and (name != "extract" or not _is_named(owner, "str", "np")):
        yield None
    elif name in _WITH_DESTINATION:
        yield from named or call.args[1:2]
    elif any(name in names and (owner is None or _is_named(owner, each)) for each, names in _OF_MODULES.items()):
        yield None
    elif name in _OPENERS:
        is_method = name == "open" and owner and not _is_named(owner, "io", "gzip", "bz2", "codecs", "wave", "Image")
        modes = [*call.args[0 if is_method else 1 :], *(each.value for each in call.keywords if each.arg == "mode")]
        if _may_write(name, modes):
            yield owner if is_method else next(iter(named or call.args), None)
    elif name in ("write_text", "write_bytes", "touch"):
        yield owner
    elif name == "dump" or (name == "save" and _is_named(owner, "torch")):
        yield from () if _is_named(owner, "json", "pickle", "yaml") else named or call.args[-1:]
    elif _WRITERS.fullmatch(name) and name not in _WRITE_TO_STREAMS and (name != "write" or len(call.args) != 1):
        yield from named or call.args[:1]


def _may_write(opener: str, modes: Sequence[ast.expr]) -> bool:
    texts = [each.value for each in modes if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    return any(map(_WRITING_MODE.fullmatch, texts)) or (not texts and (bool(modes) or opener == "memmap"))


def _is_named(node: ast.expr | None, *names: str) -> bool:
    return node is not None and last_name(node) in names


def _patterns(outline: Outline, node: ast.expr | None, seen: tuple[str, ...]) -> list[str]:
    """Glob patterns, one of which matches the end of the path. `seen` are the variables that are being traced."""

    def joined(*parts: ast.expr) -> list[str]:
        texts = [""]
        for part in parts:
            texts = [text + pattern for text in texts for pattern in _patterns(outline, part, seen)]
            texts = texts if len(texts) <= limits.WRITTEN_NAMES else [_ANY]
        return texts

    match node:
        case ast.Constant(str(text)):
            return [glob.escape(text)]
        case ast.JoinedStr(parts):
            return joined(*parts)
        case ast.BinOp(left, ast.Add(), right):
            return joined(left, right)
        case ast.BinOp(_, ast.Div(), last):
            return joined(last)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return [_ANY.join(map(glob.escape, re.split(r"%[^a-zA-Z]*[a-zA-Z]|\{[^}]*\}", text)))]
        case ast.Call(function, [*_, last]) if _is_named(function, "Path", "str", "joinpath", "with_name", "abspath"):
            return joined(last)
        case ast.Call(ast.Attribute(owner, "join"), [*_, last]) if _is_named(owner, "path", "osp"):
            return joined(last)
        case ast.Call(ast.Attribute(_, "with_suffix"), [suffix]):
            return [_ANY + each for each in joined(suffix)]
        case ast.Name(name) if name not in seen and name in outline.values and len(seen) < limits.WRITTEN_NAMES:
            return [each for value in outline.values[name] for each in _patterns(outline, value, (*seen, name))]
    return [_ANY]
