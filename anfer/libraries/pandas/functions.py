"""The functions of the module `pandas`."""

# mypy: allow-untyped-defs, allow-untyped-calls
import os
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.pandas import grouping, making  # noqa: F401  (they declare rules)
from anfer.libraries.pandas.rules import RULES, call_function

pandas = kit.Library("pandas")
_GIVE_NO_FRAME = ("chunksize", "iterator")
_NOT_FOR_THE_READER = ("converters", "compression", "storage_options", *_GIVE_NO_FRAME)
_ONLY_READ = "crosstab melt pivot_table set_option unique factorize"


def _dtype_name(dtype: Any) -> Any:
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return dtype
    return {"category": "category", "object": "str", "str": "str"}.get(dtype.name)


@kit.reader()
def _read(path: str, name: str, **options: Any) -> Any:
    if kit.is_compressed(path) or any(options.get(each) for each in _NOT_FOR_THE_READER):
        return None
    import pandas

    frame = getattr(pandas, name)(path, **options)
    labels, index = frame.columns.tolist(), frame.index
    if not all(type(label) in (str, int) for label in labels):
        return None
    is_range = isinstance(index, pandas.RangeIndex) and (index.start, index.step) == (0, 1)
    kind = (
        "range" if is_range and options.get("index_col") is None else "floats" if index.dtype.kind == "f" else "other"
    )
    return os.path.basename(path), len(frame), kind, tuple(labels), tuple(map(_dtype_name, frame.dtypes))


def _text_reader(name):
    def read(filepath_or_buffer, **options):
        found = _read(filepath_or_buffer, name, **options)
        if found is not None:
            return call_function("from_file", found)
        unknown = kit.read(filepath_or_buffer, options)
        header = options.get("header", 0)
        if "chunksize" in options or "iterator" in options or not (header is None or isinstance(header, int | str)):
            return unknown
        keeps_columns = "index_col" not in options and "parse_dates" not in options
        # A file with more fields than names has its first ones for an index.
        return call_function("from_unknown_file", options.get("usecols") if keeps_columns else None, False)

    read.__name__ = name
    return read


@pandas.code()
def read_excel(io, sheet_name=0, *, index_col=None, usecols=None, skiprows=None, nrows=None, engine=None):
    unknown = kit.read(io, usecols, skiprows)
    return call_function("from_unknown_file", None, False) if isinstance(sheet_name, int | str) else unknown


def _by_rule(name):
    def function(*args, **options):
        return call_function(name, *args, **options)

    function.__name__ = name
    return function


for _name in ("read_csv", "read_table"):
    pandas.code()(_text_reader(_name))
for _name in [name for kind, name in RULES if not kind and name.islower() and not name.startswith("from_")]:
    pandas.code()(_by_rule(_name))
for _name in _ONLY_READ.split():
    pandas.code()(_by_rule(_name))
