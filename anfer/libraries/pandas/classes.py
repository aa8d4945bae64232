"""The classes of pandas. Their methods hand over to rules."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit
from anfer.libraries.pandas import arithmetic, making, methods  # noqa: F401  (they declare rules)
from anfer.libraries.pandas.grouping import AGGREGATES
from anfer.libraries.pandas.members import check_attribute, is_member, may_be_column, relabels_in_place
from anfer.libraries.pandas.numpy_calls import numpy_call
from anfer.libraries.pandas.rules import RULES, call_method, initialise

pandas = kit.Library("pandas")
_ATTRIBUTES = ("shape", "ndim", "size", "values", "T", "index", "columns")
_OF_HELPERS = ("loc", "iloc", "at", "iat", "window", "row", "row_label", "one_group", "edited")
_STATISTICS = ("mean", "sum", "std", "var", "min", "max", "median", "count", "skew", "kurt")
_OF_TEXT = ("lower", "upper", "strip", "lstrip", "rstrip", "replace", "title", "capitalize", "len", "slice", "zfill")
_TESTS_OF_TEXT = ("contains", "startswith", "endswith", "match", "isdigit", "isnumeric", "isalpha")
_OF_DATES = ("year", "month", "day", "hour", "minute", "second", "dayofweek", "dayofyear", "weekday", "quarter", "days")


def _method(name):
    def method(self, *args, **options):
        return call_method(self, name, *args, **options)

    def in_place(self, other):
        call_method(self, name, other)
        return self

    is_augmented = name.startswith("__i") and name not in ("__invert__", "__iter__")
    chosen = in_place if is_augmented else method
    chosen.__name__ = name
    return chosen


def _is_internal(name):
    return name in _OF_HELPERS or name == "__iter__" or name.endswith("_groups")


def _with_rules(cls):
    """Give the class a method or a property for each rule."""
    for kind, name in RULES:
        if kind == cls.__name__ and name.isidentifier() and not _is_internal(name):
            setter = _method(f"{name}=") if (kind, f"{name}=") in RULES else None
            if name not in vars(cls):
                setattr(cls, name, property(_method(name), setter) if name in _ATTRIBUTES else _method(name))
    return cls


class _Labelled:
    def __init__(self, *args, **options):
        initialise(self, *args, **options)

    def __bool__(self):
        kit.fail(ValueError, "it has no single truth value: use any(), all(), & or |", code="truth")

    def __iter__(self):
        yield from call_method(self, "__iter__")

    def __numpy_call__(self, function, *args, **options):
        return numpy_call(function, args, options)

    def __getattr__(self, name):
        if may_be_column(self, name):
            return call_method(self, "__getitem__", name)
        if not kit.is_constant(name) or not is_member(self, name):
            check_attribute(self, name)
            return kit.unknown(self)
        if name in ("dtype", "dtypes", "empty", "name", "plot", "style", "cat", "hasnans", "is_unique", "nbytes"):
            return kit.unknown()
        return lambda *args, **options: call_method(self, name, *args, **options)


class _Table(_Labelled):
    loc = property(lambda self: Indexer(self, "loc"))
    iloc = property(lambda self: Indexer(self, "iloc"))
    at = property(lambda self: Indexer(self, "at"))
    iat = property(lambda self: Indexer(self, "iat"))

    def rolling(self, window, min_periods=None, center=False):
        kit.read(window)
        return _Window(self)

    def expanding(self, min_periods=1):
        return _Window(self)

    def ewm(self, com=None, span=None, halflife=None, alpha=None, min_periods=0, adjust=True):
        return _Window(self)


@pandas.code()
@kit.extends(object)
@_with_rules
class DataFrame(_Table):
    def _labels(self):
        if relabels_in_place():
            call_method(self, "columns=", kit.unknown())
        return call_method(self, "columns")

    columns = property(_labels, _method("columns="))

    def groupby(self, by=None, *args, as_index=True, **options):
        if args or "axis" in options or "level" in options:
            return kit.read(by, args, options)
        return _Groups(self, by, as_index, None)

    def resample(self, rule, *args, **options):
        if args or "axis" in options or "level" in options or "on" in options:
            return kit.read(rule, args, options)
        return _Periods(self, None)

    def iterrows(self):
        return iter([(call_method(self, "row_label"), call_method(self, "row")) for _ in range(len(self))])


@pandas.code()
@kit.extends(object)
@_with_rules
class Series(_Table):
    name = property(lambda self: kit.unknown(), _method("name="))
    str = property(lambda self: _Text(self))
    dt = property(lambda self: _Dates(self))


@pandas.code()
@kit.steady
@_with_rules
class Index(_Labelled):
    """It stands for its subclasses too."""

    str = property(lambda self: _Labels(self))

    def __getattr__(self, name):
        return kit.unknown()


class Indexer:
    def __init__(self, table, name):
        self._table, self._name = table, name

    def __getitem__(self, key):
        return call_method(self._table, self._name, key)

    def __setitem__(self, key, value):
        call_method(self._table, self._name + ".__setitem__", key, value)


Indexer.__name__ = "selection"


class _Groups:
    """It holds the frame itself, since it sees the columns that are added later."""

    def __init__(self, frame, by, as_index, selection):
        call_method(frame, "check_groups", by, selection)
        self._frame, self._by, self._as_index, self._selection = frame, by, as_index, selection

    def __getitem__(self, key):
        return _Groups(self._frame, self._by, self._as_index, key)

    def __iter__(self):
        return iter([(kit.unknown(), call_method(self._frame, "one_group", self._selection)) for _ in range(len(self))])

    def __len__(self):
        return len(kit.some_array(None, (None,)))

    def agg(self, *args, **named):
        return call_method(self._frame, "aggregate_groups", self._by, self._as_index, self._selection, *args, **named)

    aggregate = agg

    def transform(self, *args, **options):
        return call_method(self._frame, "transform_groups", self._selection, *args, **options)

    def __getattr__(self, name):
        if name in AGGREGATES or name == "size":
            return lambda *args, **options: kit.read(args, options) if args or options else self.agg(name)
        return kit.unknown()


_Groups.__name__ = "GroupBy"


class _Periods:
    def __init__(self, frame, selection):
        self._frame, self._selection = frame, selection

    def __getitem__(self, key):
        return _Periods(self._frame, key)

    def _statistic(self, *args, **options):
        if args or options:
            return kit.read(args, options)
        return call_method(self._frame, "aggregate_periods", self._selection)

    def __getattr__(self, name):
        return self._statistic if name in AGGREGATES else kit.unknown()


_Periods.__name__ = "Resampler"


@kit.steady
class _Window:
    def __init__(self, table):
        self._result = call_method(table, "window")

    def __getattr__(self, name):
        return (lambda: self._result.copy()) if name in _STATISTICS else kit.unknown()


@kit.steady
class _Text:
    def __init__(self, series):
        self._texts, self._tests = series.map(None), series.isin(())

    def __getattr__(self, name):
        if name not in _OF_TEXT and name not in _TESTS_OF_TEXT:
            return kit.unknown()
        return lambda *args, **options: self._giving(name, kit.read(args, options))

    def _giving(self, name, unknown):
        return (self._texts if name in _OF_TEXT else self._tests).copy()


@kit.steady
class _Labels(_Text):
    """The texts of an index, which are often tidied to name the columns."""

    def __init__(self, index):
        super().__init__(index)
        self._index = index

    def __getattr__(self, name):
        if name not in _OF_TEXT or name in ("len", "slice"):
            return super().__getattr__(name)
        return lambda *args, **options: call_method(self._index, "edited", name, *args, **options)


@kit.steady
class _Dates:
    def __init__(self, series):
        self._parts = series.map(None)

    def __getattr__(self, name):
        return self._parts.copy() if name in _OF_DATES else kit.unknown()
