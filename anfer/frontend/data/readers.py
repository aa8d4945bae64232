"""How a description asks a library's own reader about a file."""

import io
from collections.abc import Callable
from typing import Any

from anfer import limits
from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Array,
    Instance,
    Items,
    NotConstant,
    Record,
    Value,
    abstract,
    concrete,
    is_numeric,
    members,
    tuple_of,
)
from anfer.ops.libraries import intrinsic

PATH_FIELD = "_fspath"  # of a described object that stands for a path


def reader(header_only: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Decorate `read(path, *options)`, which runs a real reader. It gives abstract values, or plain data around them.

    The code of a description calls the result with abstract arguments, and gets None if the file may not be read, if
    an option is not plain data, or if `read` raises. With `header_only` the file may be much larger.
    """

    def declare(read: Callable[..., Any]) -> Any:
        def ask(context: RuleContext, path: Value, /, *args: Value, **named: Value) -> Value:
            from anfer.frontend.data.access import answer_about

            def run(file: str) -> Value:
                return as_value(read(file, *map(as_data, options.items), **as_data(keywords)))

            options = tuple_of(*map(context.export, args))
            keywords = Record(tuple(map(abstract, named)), tuple(map(context.export, named.values())))
            limit = limits.DATA_HEADER_BYTES if header_only else limits.DATA_BYTES
            names = [path_in(context, each) for each in members(path)]
            answers = [answer_about(context, name, run, (read, options, keywords), limit) for name in names if name]
            return NONE if NONE in answers or ANY in answers or not all(names) else join_all(answers)

        ask.__name__, ask.__module__ = read.__name__, read.__module__
        return intrinsic(ask)

    return declare


def path_in(context: RuleContext, value: Value) -> str | None:
    """The text of a known string, of a path, or of the name of a file that nothing has read from."""
    contents = context.load(value)
    if type(contents) is Instance and contents.kind.is_described and PATH_FIELD in contents.names:
        contents = contents.values[contents.names.index(PATH_FIELD)]
    elif getattr(contents, "kind", None) in (io.TextIOWrapper, io.BufferedReader) and contents.parts:
        contents = contents.parts[0]
    text = getattr(contents, "value", None)
    return text if type(text) is str else None


def array_in_file(dtype: Any, shape: tuple[int, ...]) -> Value:
    """Of an array of text or dates only the shape is followed, and nothing of one with named fields."""
    return ANY if dtype.names else Array(dtype if is_numeric(dtype) else None, tuple(shape))


def is_compressed(path: str) -> bool:
    """Whether readers of text would unpack it, to a size that no limit foresees."""
    return path.lower().endswith((".gz", ".bz2", ".xz", ".lzma", ".zip", ".zst", ".tar"))


def as_data(value: Value) -> Any:
    """The one constant, or list or dict of constants, that the value stands for. Raises `NotConstant`."""
    if isinstance(value, Items) and value.kind in (list, tuple):
        return value.kind(map(as_data, value.items))
    if isinstance(value, Record):
        return dict(zip(map(concrete, value.keys), map(as_data, value.values)))
    if callable(data := concrete(value)) and not isinstance(data, type):
        raise NotConstant
    return data


def as_value(data: Any) -> Value:
    if type(data) in (list, tuple):
        return Items(type(data), tuple(map(as_value, data)))
    if type(data) is dict:
        return Record(tuple(map(abstract, data)), tuple(map(as_value, data.values())))
    return data if isinstance(data, Value) else abstract(data)
