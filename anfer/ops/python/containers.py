"""Methods of lists, dicts and sets."""

from anfer.analysis.engine import Engine
from anfer.analysis.frames import Step
from anfer.analysis.values import NONE, Items, Many, Value
from anfer.ir.primitive import EVERY, Effects, never
from anfer.ops.declare import function, method
from anfer.ops.python.iteration import collect
from anfer.ops.python.operators import concatenation

_STORES = Effects(writes=(0,), aliases=EVERY)


@method(list, "append", kind="update", effects=_STORES, inert=True, raises=never)
def append(engine: Engine, items: Value, item: Value, /) -> Value:
    contents = engine.load(items)
    engine.write(
        items, concatenation(list, contents, Items(list, (item,))) if isinstance(contents, Items | Many) else item
    )
    return NONE


@function(tuple, kind="update", effects=Effects(writes=(0,), aliases=(0,)))
def tuple_(engine: Engine, iterable: Value, /) -> Step[Value]:
    return (yield from collect(engine, iterable))


@function(len, kind="update")
def len_(engine: Engine, value: Value, /) -> Value:
    from anfer.analysis.values import integer
    from anfer.ops.python.iteration import elements

    return integer(elements(engine, value).length)
