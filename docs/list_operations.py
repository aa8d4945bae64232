"""Rewrites the generated part of operations.md from the op table, or with `--print` shows what the page should be."""

import functools
import importlib
import pkgutil
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import anfer.ops
from anfer.ir.primitive import BY_KEY, ON_DEMAND

PAGE = Path(__file__).with_name("operations.md")
MARK = "<!-- The rest is written by `make docs`. -->\n"
VERSIONS = f"Python {sys.version_info.major}.{sys.version_info.minor} and NumPy {np.__version__.rsplit('.', 1)[0]}"
LEGEND = f"""
## Library operations

As declared for {VERSIONS}. Synonyms such as `np.abs` for `np.absolute` are not listed. A **bold** name has a
gradient rule. Of the others, those that only move values about, such as `list.append`, `zip` and assignments to
elements, need none, and comparisons and counts have derivative zero. [Gradients](gradients.md) says what is refused.
"""
# Functions of `np` itself are grouped by the modules that declare them.
FAMILIES = {
    "Creation": "creation ranges tricks",
    "Elementwise": "ufuncs elementwise predicates complex_parts gradient_ops",
    "Reductions and scans": "reductions reducing scans",
    "Statistics": "statistics covariance histograms",
    "Shapes": "attributes reshaping transposing layout joining splitting repeating padding diagonals",
    "Indexing and writing": "indexing taking storing positions",
    "Sorting and sets": "sorting sets",
    "Products": "products einsum",
    "Calculus and polynomials": "calculus polynomials",
}
FAMILY_OF = {module: family for family, modules in FAMILIES.items() for module in modules.split()}
NUMPY_CLASSES = ("ndarray", "Generator", "RandomState", "finfo", "iinfo", "flagsobj", "flatiter", "vectorize")


def declaring_module(op):
    rule = op.abstract_eval or op.stateful_eval or op.elaborate
    return (rule.func if isinstance(rule, functools.partial) else rule).__module__.rpartition(".")[2]


def place(op):
    """The section, the row and the name of an op. None for syntax and for anfer's own operations."""
    owner, _, name = op.key.rpartition(".")
    if not owner or owner.startswith("anfer") or owner == "array":
        return None
    if owner == "numpy":
        return "NumPy's functions", FAMILY_OF.get(declaring_module(op), "Other"), name
    if owner.startswith("numpy."):
        holder = getattr(np, owner.split(".")[1])
        if isinstance(holder, np.ufunc):
            return "NumPy's modules and classes", "Methods of ufuncs", name
        if not isinstance(holder, type(np)):
            return "NumPy's functions", "Creation", owner.removeprefix("numpy.") + "[]"
    section = "NumPy's modules and classes" if owner.startswith(("numpy", *NUMPY_CLASSES)) else "The standard library"
    return section, f"`{owner}`", name


def page():
    for module in pkgutil.walk_packages(anfer.ops.__path__, "anfer.ops."):
        importlib.import_module(module.name)
    for owner in list(ON_DEMAND):
        ON_DEMAND.pop(owner)()
    sections = defaultdict(lambda: defaultdict(dict))
    for op in BY_KEY.values():
        if found := place(op):
            section, row, name = found
            names = sections[section][row]
            names[name] = names.get(name) or bool(op.gradient.rules)
    text = PAGE.read_text().partition(MARK)[0] + MARK + LEGEND
    for section, rows in sorted(sections.items()):
        text += f"\n### {section}\n\n| Family | Operations |\n|---|---|\n"
        for row in sorted(rows, key=lambda row: (row == "Other", row.lower())):
            names = (f"**`{name}`**" if has_rule else f"`{name}`" for name, has_rule in sorted(rows[row].items()))
            text += f"| {row} | {' '.join(names)} |\n"
    return text


if __name__ == "__main__":
    if sys.argv[1:] == ["--print"]:
        print(page(), end="")
    else:
        PAGE.write_text(page())
