"""NumPy's functions, given a table. Most take its array, but ufuncs give a table, and some call its methods."""

# mypy: allow-untyped-defs, allow-untyped-calls
import numpy as np

from anfer import kit
from anfer.libraries.pandas import arithmetic
from anfer.libraries.pandas.rules import call_function, call_method, rule
from anfer.libraries.pandas.tables import Table, table_of

_CONVERT = """
    allclose append array_equal asanyarray atleast_1d atleast_2d average bincount column_stack concatenate convolve
    corrcoef correlate count_nonzero cov diff digitize dot dstack empty_like expand_dims full_like gradient histogram
    histogram2d hstack inner interp isclose isin linspace median meshgrid nanmean nanmedian nanstd ndim ones_like outer
    percentile polyfit polyval quantile ravel reshape roll save savetxt savez select shape size sort stack tile
    trapezoid unique vander vstack where zeros_like
"""
_METHODS = {"amax": "max", "amin": "min", "around": "round"}
_METHODS |= {
    name: name
    for name in [
        "sum",
        "prod",
        "mean",
        "std",
        "var",
        "min",
        "max",
        "any",
        "all",
        "cumsum",
        "round",
        "clip",
        "argmax",
        "argmin",
    ]
}
_OPERATORS = arithmetic.ARITHMETIC | arithmetic.LOGIC | arithmetic.COMPARISONS


def _function_of(function: kit.Value) -> tuple[str, str]:
    """The module and the name."""
    module, _, name = function.primitive.key.rpartition(".")  # type: ignore[attr-defined]
    return module, name


@kit.intrinsic
def _way(context: kit.RuleContext, function: kit.Value, args: kit.Value) -> kit.Value:
    module, name = _function_of(function)
    first = table_of(context.export(args).parts[0]) if args.parts else None
    if module in ("numpy.linalg", "numpy.fft") or (module == "numpy" and name in _CONVERT.split()):
        return kit.Const("convert")
    if name in ("matmul", "imatmul"):
        return kit.Const("dot" if first else "check")
    if module == "numpy" and name in _METHODS and first:
        return kit.Const(_METHODS[name])
    return kit.Const("ufunc" if _ufunc(function) else "unknown")


def _ufunc(function: kit.Value) -> np.ufunc | None:
    module, name = _function_of(function)
    found = _OPERATORS.get(name.rstrip("_")) if module == "operator" else getattr(np, name, None)
    return found if module in ("operator", "numpy") and isinstance(found, np.ufunc) and found.nout == 1 else None


@rule("from_ufunc")
def _from_ufunc(function: kit.Value, *operands: kit.Value) -> Table | kit.Value | None:
    ufunc = _ufunc(function)
    if ufunc is None or len(operands) != ufunc.nin:
        return None
    return arithmetic.elementwise(ufunc, *operands, is_operator=ufunc in _OPERATORS.values())


def _with_arrays(value: kit.Value) -> kit.Value:
    table = table_of(value)
    return table.array if table else value.map(_with_arrays)


@kit.intrinsic
def _plain(context: kit.RuleContext, value: kit.Value) -> kit.Value:
    kit.lend(context, value)
    return _with_arrays(context.export(value))


def numpy_call(function, args, options):
    way = _way(function, args)
    if way == "convert":
        return function(*_plain(args), **_plain(options))
    if way == "check":
        function(*_plain(args))
        return kit.unknown()
    if way == "ufunc" and not options:
        return call_function("from_ufunc", function, *args)
    if way in ("ufunc", "unknown") or "out" in options:
        return kit.read(args, options)
    # Without an axis, NumPy asks a frame for one number, which the versions of pandas do not all give.
    has_axis = args[0].ndim == 1 or way in ("dot", "round", "clip") or len(args) > 1 or "axis" in options
    return call_method(args[0], way, *args[1:], **options) if has_axis else kit.unknown()
