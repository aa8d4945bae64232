"""`open`, whose file keeps its name if one reader of data files, or one loop, is all that will use it."""

import builtins

from anfer import kit
from anfer.frontend.data.readers import path_in
from anfer.ops.python.stdlib.system import open_

io = kit.Library("io")
_READING = (kit.Const("r"), kit.Const("rt"), kit.Const("rb"))
_USUAL_ENCODINGS = (kit.NONE, kit.Const("utf-8"), kit.Const("utf8"))


@kit.reader()
def _lines(path: str, mode: str) -> int | None:
    with builtins.open(path, mode, encoding=None if "b" in mode else "utf-8") as file:
        return sum(1 for _ in file) or None  # an empty file has yet to be filled


@kit.intrinsic
def open(context: kit.RuleContext, *args: kit.Value, **options: kit.Value) -> kit.Step[kit.Value]:
    opened = yield from context.apply_values(open_, *args, **options)
    mode = args[1] if args[1:] else options.get("mode", _READING[0])
    is_plain = mode in _READING and options.get("encoding", kit.NONE) in _USUAL_ENCODINGS
    if not (is_plain and args and type(opened) is kit.Opaque and (name := path_in(context, args[0]))):
        return opened
    from anfer.frontend.data.access import Access
    from anfer.frontend.data.uses import only_use

    use = only_use(access) if (access := Access.of(context)) else None
    if use == "lines" and options.get("newline", kit.NONE) in (kit.NONE, kit.Const("")):
        return kit.Opaque(opened.kind, (kit.Const(name), (yield from context.apply_values(_lines, args[0], mode))))
    return kit.Opaque(opened.kind, (kit.Const(name),)) if use == "reader" else opened


io.members["open"] = open
