"""Reading a page without a browser, and the awkward programs that the browser's tests use too."""

import json
import re

import numpy as np

import anfer
from anfer.checking import subject_from_file
from anfer.ir import Builder
from anfer.ir.source import NOWHERE, Source

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\">&amp; ${script} \\N \u2028"
MARKUP_FILE = "<img src=x onerror=alert(1)>&amp;$data.py"
MARKUP_PROGRAM = f"""
def größe(x, table):  # {MARKUP}
    text = {MARKUP!r}
    y = "😀" and x.T
    return {{text: y}}, table[{MARKUP!r}]
"""


def data_of(page):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page.html, re.DOTALL)[1])


def explored(folder, source, *types, name="f", file="program.py", **options):
    path = folder / file
    path.write_text(source, encoding="utf-8")
    return anfer.explore(subject_from_file(path, name), *map(anfer.spec, types), **options)


def spots(data, function):
    """Each `(line, text, type, causes)` in the first context of the function. A cause is a line and a reason."""
    context = next(each for each in data["contexts"] if data["functions"][each["function"]]["name"] == function)
    record = data["functions"][context["function"]]
    lines = data["sources"][record["place"][0]]["text"].split("\n")
    for index, (line, column, end_line, end_column) in enumerate(record["spots"]):
        units = lines[line - 1].encode("utf-16-le")[2 * column : 2 * end_column if end_line == line else None]
        losses = [data["losses"][data["trails"][trail][0]] for trail in context["why"].get(str(index), ())]
        number = context["types"][index]
        causes = [(loss["place"][1], loss["reason"]) for loss in losses]
        yield line, units.decode("utf-16-le"), None if number is None else data["types"][number], causes


def foreign_graph(with_source):
    """A function of another language, which has no Python to lay over it."""
    source, builder = Source("flip.dsl", "flip x := transpose x"), Builder()

    def body(x):
        with builder.at(source.span(1, 11, 1, 22) if with_source else NOWHERE):
            return builder.apply(np.transpose, x)

    with builder.at(source.span(1, 1, 1, 22) if with_source else NOWHERE):
        return builder.graph("flip", ["x"], body)


def long_program(functions):
    """Ten lines for each function. `f` calls them all."""
    block = """
def block_{0}(x, w):
    pair = (x @ w, x * {0}.5)
    y = np.tanh(pair[0]) + pair[1]
    if y.ndim == 3:
        y = y[0]
    z = -(-y) - y.mean(axis=0)
    return z

"""
    calls = "".join(f"    x = block_{i}(x, w)\n" for i in range(functions))
    return f"import numpy as np\n{''.join(map(block.format, range(functions)))}\ndef f(x, w):\n{calls}    return x\n"
