"""Paths that are computed from known strings. With any other argument these functions stay unknown."""

# mypy: allow-untyped-defs, allow-untyped-calls
import os
from typing import Any

from anfer import kit
from anfer.frontend.data.readers import as_value, path_in
from anfer.frontend.static import path_values
from anfer.ops.python.library import world_of

system, path = kit.Library("os"), kit.Library(os.path.__name__)
system.members.update(sep=os.sep, pardir=os.pardir)
path.members.update(sep=os.sep, pardir=os.pardir)


@kit.steady
@kit.extends(str)
class UnderCurrent:
    """A string that starts with the current folder. It can name a file, but its characters are not known."""

    def __init__(self, text):
        self._fspath = text

    def __add__(self, other):
        return _concatenated(self, other)

    def __str__(self):
        return self


def text_value(context: kit.RuleContext, found: Any) -> kit.Step[kit.Value]:
    """The value of what `path_values` has computed."""
    if isinstance(found, str) and not path_values.is_certain(found):
        cls = world_of(context).described.code.value_of(UnderCurrent)  # type: ignore[attr-defined]
        return (yield from context.call_values(cls, kit.Const(found)))
    if not path_values.is_certain(found):
        raise kit.Unknown("the path is not known")
    return as_value(found)


def texts_in(context: kit.RuleContext, values: tuple[kit.Value, ...]) -> list[Any]:
    return [path_values.UNKNOWN if (text := path_in(context, each)) is None else text for each in values]


def _computing(dotted: str, function: Any) -> Any:
    def compute(context: kit.RuleContext, *parts: kit.Value, **options: kit.Value) -> kit.Step[kit.Value]:
        results = []
        for last in kit.members(parts[-1]) if parts else [None]:  # as in a loop over a few names
            texts = texts_in(context, (*parts[:-1], last) if last else ())
            found = path_values.UNKNOWN if options else path_values.call(function, *texts)
            results.append((yield from text_value(context, found)))
        return kit.join_all(results)

    compute.__module__, _, compute.__name__ = dotted.rpartition(".")
    return kit.intrinsic(compute)


_concatenated = _computing("operator.add", str.__add__)
for _name in ("abspath", "basename", "dirname", "join", "normpath", "realpath", "split", "splitext"):
    path.members[_name] = _computing(f"os.path.{_name}", path_values.FUNCTIONS[f"os.path.{_name}"])
for _name in ("fspath", "getcwd"):
    system.members[_name] = _computing(f"os.{_name}", path_values.FUNCTIONS[f"os.{_name}"])


@kit.intrinsic
def listdir(context: kit.RuleContext, *args: kit.Value, **named: kit.Value) -> kit.Value:
    from anfer.frontend.data.listings import listing

    folder = None if named or len(args) > 1 else path_in(context, args[0]) if args else os.curdir
    return listing(context, folder, None)


system.members["listdir"] = listdir
