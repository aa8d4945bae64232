"""One object that is reached in two ways."""

from tests.generated.grammar import Grammar

_DEFINITIONS = """
import collections
import itertools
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
    ("itertools.repeat(@)", "next(@)"),
    ("dict(rows=@).values()", "list(@)[0]"),
    ("ValueError(@)", "@.args[0]"),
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
    """The list and its holder as locals, as globals that may part and meet again, as one of each, and as arguments."""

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
    relinks = [f"ROWS = {_ROWS}", f"HOLDER = {make.replace('@', 'ROWS')}", f"HOLDER = {make.replace('@', _ROWS)}"]
    return [
        grammar("list_0", "holder_0", start={"holder": [make.replace("@", "list_0")]}),
        grammar("ROWS", "HOLDER", shared, state=["ROWS"]),
        grammar("ROWS", "HOLDER", shared, state=["ROWS"], setup="global ROWS, HOLDER", changes=relinks),
        grammar("ROWS", "holder", shared, state=["ROWS"], arguments={"holder": "HOLDER"}),
        grammar(
            "rows", "holder", setup=f"rows = {_ROWS}", arguments={"rows": "rows", "holder": make.replace("@", "rows")}
        ),
    ]


def _passing_through(make, get):
    """Any mutable value goes into a holder and comes out again, so that ordinary statements write through the alias."""
    trips = {sort: get.replace("@", make.replace("@", f"{{{sort}!s}}")) for sort in ("vec", "list", "dict", "box")}
    return Grammar(
        definitions=_DEFINITIONS,
        smooth={sort: [trip] for sort, trip in trips.items()},
        smooth_statements=[
            *(f"{{{sort}!s}} = {trip}" for sort, trip in trips.items()),
            trips["dict"] + "['other'] = {num}",
            trips["box"] + ".push({vec})",
        ],
        rough_statements=[trips["vec"] + "[0] += 1"],
        may_refuse=True,
    )


THROUGH_CONTAINERS = [
    *(
        grammar
        for make, get in _HOLDERS
        for grammar in _placed(
            make, [write.replace("@", get) for write in _WRITES], [get + "[0][0] += 1", get + ".reverse()"], [get]
        )
    ),
    *(grammar for make, use in _METHODS for grammar in _placed(make, [use])),
    *(_passing_through(make, get) for make, get in _HOLDERS),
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
