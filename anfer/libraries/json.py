"""`json`, which only reads what it writes, unless it is given an encoder."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit

json = kit.Library("json")


@json.code()
def dumps(value, *, indent=None, sort_keys=False, ensure_ascii=True, separators=None):
    return kit.unknown()


@json.code()
def dump(value, file, *, indent=None, sort_keys=False, ensure_ascii=True, separators=None):
    kit.unknown(file)
