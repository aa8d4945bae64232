"""One object that is reached in two ways."""

from tests.generated.grammar import Grammar

_DEFINITIONS = """
import collections
import types


def in_object_array(item):
    cells = np.empty(2, dtype=object)
    cells[0] = item
    return cells


class Link:
    def __init__(self, after):
        self.after = after


def chained(item):
    for _ in range(20):
        item = Link(item)
    return item
"""

# How to make a holder of the list `@`, and how to get the list from the holder `@`.
_HOLDERS = [
    ("dict(rows=@)", "@['rows']"),
    ("(1, [@])", "@[1][0]"),
    ("collections.OrderedDict(rows=@)", "@['rows']"),
    ("collections.defaultdict(list, rows=@)", "@['rows']"),
    ("collections.ChainMap(dict(rows=@))", "@['rows']"),
    ("collections.deque([@])", "@[-1]"),
    ("collections.UserList([@])", "@[0]"),
    ("types.SimpleNamespace(rows=@)", "@.rows"),
    ("types.MappingProxyType(dict(rows=@))", "@['rows']"),
    ("in_object_array(@)", "@[0]"),
    ("functools.partial(max, @)", "@.args[0]"),
    ("chained(@)", "@" + ".after" * 20),
]
_METHODS = [
    ("@.append", "@({vec})"),
    ("@.extend", "@([{vec}])"),
    ("@.__setitem__", "@(-1, {vec})"),
    ("functools.partial(@.insert, 0)", "@({vec})"),
]
_WRITES = ["@.append({vec})", "@[-1] = {vec}", "@[0] = @[0] * 0.5 + {vec}"]
_ROWS = "[np.ones(4), np.arange(4.0)]"


def _placed(make, writes, rough_writes=(), reads=()):
    """The list and its holder as locals, as globals, as arguments, and as one of each."""

    def grammar(rows, holder, definitions="", start=(), **more):
        def through(templates):
            return [template.replace("@", holder) for template in templates]

        watched = [f"{{int!s}} = len({rows}) % 3; {write}; {{num!s}} += len({rows})" for write in through(writes)]
        return Grammar(
            definitions=_DEFINITIONS + definitions,
            start={"list": [rows], **dict(start)},
            smooth={"list": [rows, *through(reads)]},
            smooth_statements=[*through(writes), *watched, f"{rows}.append({{vec}})"],
            rough_statements=through(rough_writes),
            results=[f"{rows}[-1]", f"len({rows})", *(f"{read}[0]" for read in through(reads))],
            may_refuse=True,
            **more,
        )

    shared = f"\n\nROWS = {_ROWS}\nHOLDER = {make.replace('@', 'ROWS')}"
    return [
        grammar("list_0", "holder_0", start={"holder": [make.replace("@", "list_0")]}),
        grammar("ROWS", "HOLDER", shared, state=["ROWS"]),
        grammar("ROWS", "holder", shared, state=["ROWS"], arguments={"holder": "HOLDER"}),
        grammar(
            "rows", "holder", setup=f"rows = {_ROWS}", arguments={"rows": "rows", "holder": make.replace("@", "rows")}
        ),
    ]


THROUGH_CONTAINERS = [
    *(
        grammar
        for make, get in _HOLDERS
        for grammar in _placed(
            make, [write.replace("@", get) for write in _WRITES], [get + "[0][0] += 1", get + ".reverse()"], [get]
        )
    ),
    *(grammar for make, use in _METHODS for grammar in _placed(make, [use])),
]

# `main` starts with a write. That makes the two arguments one variable for a gradient, as they are for differences.
SAME_ARRAY = [
    Grammar(
        arguments={"twin": twin},
        start={"vec": ["halve_in_place(twin)"]},
        smooth_statements=["halve_in_place(x)", "twin[:] += {vec}", "twin[0] = {num}", "x[1:] = np.sin(twin[:-1])"],
        results=["x * twin"],
        may_refuse=True,
    )
    for twin in ("x", "x if flag else np.ones(4)", "x[::-1]", "m[0]")
]
