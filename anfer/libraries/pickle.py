"""`pickle`, which only reads what it writes."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit

pickle = kit.Library("pickle")


@pickle.code()
def dump(obj, file, protocol=None):
    kit.read(obj)
    kit.unknown(file)
