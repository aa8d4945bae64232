"""Which check belongs to which method of an Axes, in two dimensions and in three."""

import inspect
from collections.abc import Callable
from typing import Any

from anfer import kit
from anfer.libraries.matplotlib import fields, series, space
from anfer.libraries.matplotlib.data import Data, data_of

Check = Callable[..., kit.Size | None]
Checks = dict[str, Check]


def _named(names: str, check: Check) -> Checks:
    return dict.fromkeys(names.split(), check)


def _own_names(module: Any, names: str) -> Checks:
    return {name: getattr(module, name) for name in names.split()}


_SHARED: Checks = {
    **_named("contour contourf", fields.contour),
    **_named("tricontour tricontourf", fields.tricontour),
    **_named("set_xticks set_yticks", series.set_ticks),
}
PLANE: Checks = {
    **_SHARED,
    **_named("plot semilogx semilogy loglog step fill", series.plot),
    **_named("imshow matshow", fields.imshow),
    **_named("pcolormesh pcolor", fields.pcolormesh),
    **_named("quiver barbs", fields.quiver),
    **_own_names(series, "scatter bar barh errorbar fill_between fill_betweenx stem stackplot stairs hist boxplot pie"),
    **_own_names(series, "hexbin hlines vlines violinplot"),
    "streamplot": fields.streamplot,
}
SPACE: Checks = {
    **_SHARED,
    **_named("plot plot3D", space.plot),
    **_named("scatter scatter3D", space.scatter),
    **_named("plot_surface plot_wireframe", space.plot_surface),
    **_named("contour3D contourf3D", fields.contour),
    "plot_trisurf": fields.tricontour,
    "fill_between": lambda *args, **options: None,
    "set_zticks": series.set_ticks,
}
_ALL_PLANE = "every Axes has two dimensions"
_PLANE_PROJECTIONS = (kit.NONE, kit.Const("rectilinear"), kit.Const("polar"))


@kit.intrinsic
def dimensions_for(context: kit.RuleContext, options: kit.Value) -> kit.Value:
    """Those of an Axes that is made with these keywords: 2, 3, or None for a class that is not described."""
    given = context.load(options)
    named = dict(zip(given.keys, given.values)) if isinstance(given, kit.Record) else {}
    is_known = (isinstance(given, kit.Record) or given is kit.NONE) and kit.Const("axes_class") not in named
    projection = named.get(kit.Const("projection"), kit.NONE) if is_known else kit.ANY
    if projection in _PLANE_PROJECTIONS:
        return kit.Const(2)
    context.refute(_ALL_PLANE, relied_on=not context.is_refuted(_ALL_PLANE))
    return kit.Const(3) if projection is kit.Const("3d") else kit.NONE


@kit.intrinsic
def draw(
    context: kit.RuleContext, name: kit.Const, dimensions: kit.Value, args: kit.Value, kwargs: kit.Value
) -> kit.Step[kit.Value]:
    """Check a call of a method, and give the number that its check gives. `dimensions` may be unknown."""
    named, count = context.load(kwargs), None
    if isinstance(args, kit.Items) and isinstance(named, kit.Record):
        options = {kit.constant(key, "a keyword"): value for key, value in zip(named.keys, named.values)}
        if options.get("data", kit.NONE) is kit.NONE:  # with `data`, strings name its columns
            count = yield from _check_all(
                context, _checks(context, name.value, dimensions, args, options), args, options
            )
        context.escape(*[value for key, value in options.items() if key.endswith("props")])  # `boxplot` changes these
    kit.lend(context, args, kwargs)
    return kit.integer(kit.UNKNOWN if count is None else count)


def _checks(
    context: kit.RuleContext, name: str, dimensions: kit.Value, args: kit.Items, options: dict[str, kit.Value]
) -> list[Check]:
    """Which Axes is current is not followed. One in space may also have been made by code that is not seen."""
    is_data = [kit.scalar_kind(each) is not str for each in args.items[2:4]]
    has_z = (name == "plot" and is_data in ([True], [True, False])) or bool(options.keys() & {"zs", "zdir"})
    may_be_either = has_z or name not in PLANE or context.is_refuted(_ALL_PLANE)
    tables = [PLANE, SPACE] if may_be_either else [PLANE]
    tables = [PLANE] if dimensions is kit.Const(2) else [SPACE] if dimensions is kit.Const(3) else tables
    return list(dict.fromkeys(table[name] for table in tables if name in table))


def _check_all(
    context: kit.RuleContext, checks: list[Check], args: kit.Items, options: dict[str, kit.Value]
) -> kit.Step[kit.Size | None]:
    """The call must fail only if it does by each check."""
    given: list[Data] = []
    for value in (*args.items, *options.values()) if checks else ():
        given.append((yield from data_of(context, value)))
    leading, named = given[: len(args.items)], dict(zip(options, given[len(args.items) :]))
    faults: list[kit.Fault] = []
    for check in checks:
        try:
            count = check(*leading, **named) if _takes(check, leading, named) else None
            return count if len(checks) == 1 else None
        except kit.Fault as fault:
            faults.append(fault)
    if faults:
        raise faults[0]
    return None


def _takes(check: Check, leading: list[Data], named: dict[str, Data]) -> bool:
    try:
        inspect.signature(check).bind(*leading, **named)
    except TypeError:
        return False
    return True
