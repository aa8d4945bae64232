"""Fills in `OPS`: the ops of Python and NumPy that the core packages write, and the questions that they ask."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from attrs import fields

from anfer.analysis.lattice.dialects import BY_NAME
from anfer.ir.graph import Apply
from anfer.ir.language import OPS, Language
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ops.declare import member
from anfer.ops.numpy.common.integers import with_wide_integers
from anfer.ops.numpy.traps import traps_are_set
from anfer.ops.originals import np
from anfer.ops.python.protocols import contexts, iteration, releasing  # noqa: F401
from anfer.ops.python.protocols.binding import bind_arguments

if TYPE_CHECKING:
    from anfer.autodiff.language import GradientHooks

# A primitive that is not listed is one of our own, under the name of its field.
_KEYS = {
    **{name: f"operator.{name}" for name in ("add", "is_not", "getitem", "setitem")},
    **{name: f"builtins.{name}" for name in ("float", "len", "zip", "reversed")},
    **{name: f"numpy.{name}" for name in ("asarray", "copy", "shape", "ndim", "zeros", "zeros_like")},
    **{name: f"numpy.{name}" for name in ("may_share_memory", "errstate")},
    **{name: name for name in ("make_slice", "list_getitem", "release")},
    "add_in_place": "operator.iadd",
    "subtract": "operator.sub",
    "equal": "operator.eq",
    "not_equal": "operator.ne",
    "not_": "operator.not",
    "append": "list.append",
    "item": "ndarray.__getitem__",
    "store": "ndarray.__setitem__",
    "new_shadow_map": "anfer.new_book",
    "row_major_copy": "ndarray.copy",
}
for _field in fields(Language):
    if str(_field.type) == "Primitive":
        setattr(OPS, _field.name, BY_KEY[_KEYS.get(_field.name, f"anfer.{_field.name}")])


def _rules() -> Sequence[Any]:
    from anfer.ops.numpy import rewrites as of_numpy
    from anfer.ops.python import rewrites as of_python

    return [*of_python.RULES, *of_numpy.RULES]


def _rounding_rules() -> Sequence[Any]:
    from anfer.ops.numpy import fast_math

    return fast_math.RULES


def _containers() -> Mapping[Primitive, Callable[[Apply], Any]]:
    from anfer.ops.python import rewrites

    return rewrites.CONTAINERS


@cache
def _gradients() -> "GradientHooks":
    from anfer.autodiff.language import GradientHooks
    from anfer.ops import lending_entry
    from anfer.ops.numpy import plain_forms as of_numpy  # noqa: F401  (importing it attaches restatements)
    from anfer.ops.numpy.gradients import broadcasting, errstate, views
    from anfer.ops.python.gradients import arithmetic, encodings, nests, plain_forms, unknown_code
    from anfer.ops.python.gradients import iteration as of_loops  # noqa: F401

    return GradientHooks(
        restated=plain_forms.restated,
        is_fixed=nests.is_fixed,
        numbers_in=nests.numbers_in,
        is_basic=views.is_basic,
        resolve_arithmetic=arithmetic.resolve_arithmetic,
        check_application=unknown_code.check,
        check_encodings=encodings.check,
        unbroadcast=broadcasting.unbroadcast,
        assembled=nests.assembled,
        silenced=errstate.silenced,
        entry_for=lending_entry.entry_for,
    )


def _dialect_member(name: str) -> Primitive | None:
    """Where several dialects have it, the others overload the first."""
    found = next(filter(None, [dialect.member(name) for dialect in BY_NAME.values()]), None)
    return found and (found.overloads or found)


@cache
def _consumers() -> Any:
    """They need the gradient transform, which a plain analysis never imports."""
    from anfer.ops.resumable import consumers

    return consumers


OPS.iterate, OPS.take_item, OPS.enter = iteration.start_iterating, iteration.item_at, contexts.enter
OPS.restate = lambda *operands: _consumers().restate(*operands)
OPS.restate_loop = lambda *operands: _consumers().restate_loop(*operands)
OPS.array_class, OPS.window_classes = np.ndarray, (np.flatiter, np.nditer)
OPS.array_member, OPS.dialect_member = partial(member, np.ndarray), _dialect_member
OPS.bind_arguments, OPS.with_wide_integers = bind_arguments, with_wide_integers
OPS.traps_are_set, OPS.gradients = traps_are_set, _gradients
OPS.rules, OPS.rounding_rules, OPS.containers = _rules, _rounding_rules, _containers
