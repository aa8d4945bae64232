"""Whether an attribute of a table is one of pandas' own, a column, or missing."""

import difflib
import re

from anfer import kit
from anfer.libraries.pandas.tables import OPEN, Table, label_of, labels_of_rows, table_of

# Those that have no rule and that change nothing, unless they are given `inplace` or their names say so.
_HARMLESS = """
    add add_prefix add_suffix agg aggregate align apply applymap argsort asfreq asof at_time autocorr between_time
    boxplot case_when cat combine combine_first compare convert_dtypes corr corrwith count cov div divide divmod
    droplevel dtype dtypes empty eq equals eval explode factorize filter first_valid_index floordiv ge get groupby gt
    hasnans hist idxmax idxmin infer_objects is_unique isetitem item items itertuples keys kurtosis last_valid_index
    le lt melt memory_usage mod mode mul multiply nbytes ne nunique pivot pivot_table plot pop pow product quantile
    radd rank rdiv rdivmod reindex reindex_like rename rename_axis reorder_levels repeat resample rfloordiv rmod rmul
    rpow rsub rtruediv searchsorted set_axis stack style sub subtract swaplevel take transform truediv truncate
    tz_convert tz_localize unstack update xs
"""
_OTHERS = """
    array attrs axes bool first flags from_arrow from_dict from_records is_monotonic_decreasing is_monotonic_increasing
    last list pad backfill pipe select set_flags sparse struct swapaxes view progress_apply progress_map parallel_apply
    swifter hvplot iplot
"""
_OF_SERIES_ONLY = (
    "dtype",
    "item",
    "cat",
    "nbytes",
    "hasnans",
    "repeat",
    "factorize",
    "argsort",
    "array",
    "list",
    "view",
)
_MISSING = ("reshape", "flatten", "as_matrix", "append", "ix", "iteritems", "sort")
_MISSING_IN_FRAMES = ("ravel", "tolist", "to_list", "unique")
_RELABELLING = re.compile(r"columns\.values\[.*\] *=[^=]")


def _is_own(table: Table, name: str) -> bool:
    is_listed = name in _HARMLESS.split() or name in _OTHERS.split() or name.startswith("_")
    return (is_listed and not (table.is_frame and name in _OF_SERIES_ONLY)) or _is_export(name)


def _is_export(name: str) -> bool:
    return name.startswith("to_") and name != "to_list"


def _looked_up(context: kit.RuleContext, owner: kit.Value, name: kit.Value) -> tuple[Table | None, str]:
    table, text = table_of(context.export(owner)), label_of(name)
    return (None, "") if text is OPEN else (table, text)


@kit.intrinsic
def is_member(context: kit.RuleContext, owner: kit.Value, name: kit.Value) -> kit.Value:
    table, text = _looked_up(context, owner, name)
    return kit.Const(bool(table and _is_own(table, text) and (text in _HARMLESS.split() or _is_export(text))))


@kit.intrinsic
def may_be_column(context: kit.RuleContext, owner: kit.Value, name: kit.Value) -> kit.Value:
    table, text = _looked_up(context, owner, name)
    if not table or _is_own(table, text):
        return kit.FALSE
    labels = table.labels if table.is_frame else labels_of_rows(table) or ()
    return kit.Const(text not in (*_MISSING, *_MISSING_IN_FRAMES) if labels is None else text in labels)


@kit.intrinsic
def _is_missing(context: kit.RuleContext, owner: kit.Value, name: kit.Value) -> kit.Value:
    """Other libraries add attributes to tables, so a name counts only if it is an array's, or is close to a label."""
    table, text = _looked_up(context, owner, name)
    if not table or _is_own(table, text):
        return kit.FALSE
    labels = [str(each).lower() for each in (table.labels if table.is_frame else None) or ()]
    is_close = any(text.lower() in re.split(r"[;,\s]", each) for each in labels) or (
        labels and len(text) > 3 and difflib.get_close_matches(text.lower(), labels, 1, 0.8)
    )
    is_of_arrays = text in _MISSING or (table.is_frame and text in _MISSING_IN_FRAMES)
    return kit.Const(bool(is_close) or (is_of_arrays and (text == "reshape" or not table.is_frame or bool(labels))))


def check_attribute(table: object, name: str) -> None:
    if _is_missing(table, name):
        kit.fail(AttributeError, "it has no attribute or column '{}'", name, code="attribute")


@kit.intrinsic
def relabels_in_place(context: kit.RuleContext) -> kit.Value:
    """Whether the user's line changes a label through the array that holds it."""
    span = kit.users_span(context)
    return kit.Const(bool(_RELABELLING.search(span.source.line(span.line))))
