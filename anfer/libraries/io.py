"""`open`, whose file keeps its name if a reader of data files is all that will use it."""

from anfer import kit
from anfer.ops.python.stdlib.system import open_

io = kit.Library("io")
_READING = (kit.Const("r"), kit.Const("rt"), kit.Const("rb"))
_USUAL_ENCODINGS = (kit.NONE, kit.Const("utf-8"), kit.Const("utf8"))


@kit.intrinsic
def open(context: kit.RuleContext, *args: kit.Value, **options: kit.Value) -> kit.Step[kit.Value]:
    opened = yield from context.apply_values(open_, *args, **options)
    mode = args[1] if args[1:] else options.get("mode", _READING[0])
    if (
        args
        and type(opened) is kit.Opaque
        and mode in _READING
        and options.get("encoding", kit.NONE) in _USUAL_ENCODINGS
    ):
        from anfer.frontend.data.uses import name_if_read_once

        if name := name_if_read_once(context, args[0]):
            return kit.Opaque(opened.kind, (kit.Const(name),))
    return opened


io.members["open"] = open
