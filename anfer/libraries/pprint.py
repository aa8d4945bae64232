"""`pprint`, which only reads what it shows."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit

pprint = kit.Library("pprint")


@pprint.code("pprint")
def show(value, stream=None, **layout):
    print(value, file=stream)


@pprint.code()
def pformat(value, **layout):
    print(value)  # which may run its methods
    return kit.unknown()
