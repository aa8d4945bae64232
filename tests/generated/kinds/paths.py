"""Operations that would fail, on paths that a call does not take."""

from tests.generated.grammar import Grammar
from tests.generated.ordinary import FAULTS

_FAILING = [*FAULTS, "{vec}.missing", "{num} + None", "{pair}[2]", "{dict}['absent']", "blend({vec})", "len({int})"]

# No call has an `n` above 5, which its type does not say.
UNTAKEN = [
    Grammar(
        smooth_statements=[form.replace("@", failing) for failing in _FAILING],
        rough_statements=[f"if n == 5: {failing}" for failing in _FAILING[::4]],
        has_errors=True,
    )
    for form in (
        "if n > 5: {vec!s} = @",
        "{vec!s} = {vec} if n < 6 else @",
        "for _ in range(n - 5): {num!s} += np.sum(@)",
        "if n < 6:\n    ...\nelse:\n    return @",
    )
]

_DEFINITIONS = """
def tagged(k, v):
    return ("none", "text") if k < 2 else ("some", v)


def found(k, v):
    if k > 1:
        return True, v
    return False, None
"""

# Each guard rules the failure out. An analysis that merges the values before it can no longer tell.
_GUARDED = [
    "ready = {bool}\nmaybe = {vec} if ready else None\nif ready: {vec!s} = maybe * 0.5",
    "ok, maybe = found({int}, {vec})\nif ok: {vec!s} = maybe + 1",
    "case = tagged({int}, {vec})\nif case[0] == 'some': {vec!s} = case[1] * 0.5\nelif case[0] != 'none': case + 1",
    "before = None\nfor k in range(n):\n    if k > 0: {vec!s} = before * 0.5\n    before = {vec}",
    "kept = [{num} for _ in range(n)]\nif n > 0: {num!s} = kept[-1]",
    "kept = []\nif n > 1: kept.append({vec})\nif n > 2: {vec!s} = kept[0]",
    "size = 0 if flag else 3\nif not flag: {num!s} += 1 / size",
    "level = -1.0 if n < 2 else 4.0\nif n >= 2: {num!s} += math.sqrt(level)",
    "low = 0\nwhile low < n:\n    {num!s} += max(k for k in range(low, n))\n    low += 1",
    "kept = [{num}] if flag else []\nif flag: {num!s} += max(kept)",
    "wide = {bool}\neither = {mat} if wide else {vec}\n{vec!s} = either[0, :] if wide else either",
    "table = dict()\nif flag: table['v'] = {vec}\nif flag: {vec!s} = table['v']",
    "last, count = None, 0\nfor k in range(30):\n    if count: {vec!s} = last * 0.5\n"
    "    last, count = {vec}, count + 1",
    "todo, size = [], 0\nfor k in range(30):\n    if size == 2: {num!s} = todo.pop(); size -= 1\n"
    "    todo.append(s); size += 1",
    "for maybe, ok in [(None, False), ({vec}, True)] * n:\n    if ok: {vec!s} = maybe * 0.5",
    "for case in [tagged(k, {vec}) for k in range(n)]:\n    if case[0] == 'some': {vec!s} = case[1] * 0.5",
    "low = 0\nwhile low < len(x):\n    if np.cos(x[low]) > 0.31234: low += 1; continue\n"
    "    {num!s} += max(k for k in range(low, len(x)))\n    low += 1",
    "steps = 0\nbest = None\nwhile steps < n:\n    steps += 1\n    best = {vec}\nif steps: {vec!s} = best[::-1]",
]
GUARDS = [Grammar(definitions=_DEFINITIONS, smooth_statements=_GUARDED)]
