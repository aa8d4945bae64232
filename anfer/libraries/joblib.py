"""joblib, which only reads what it saves."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit

joblib = kit.Library("joblib")


@joblib.code()
def dump(value, filename, compress=0, protocol=None):
    return kit.read(value, filename)
