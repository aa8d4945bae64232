"""All that the analysis, the optimizer and autodiff know of a language, beyond what each of its ops declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import define

from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.primitive import Primitive

if TYPE_CHECKING:
    from anfer.analysis.context import Keywords, RuleContext, Step
    from anfer.analysis.control.managers import Manager
    from anfer.analysis.frames import Elements
    from anfer.analysis.lattice.values import Value
    from anfer.autodiff.language import GradientHooks
    from anfer.optimizer.passes.forwarding import Contents
    from anfer.optimizer.rewriting.rules import Rule


@define(init=False, eq=False, repr=False)
class Language:
    """The primitives that they write or look for, and a few questions. `anfer.ops.language` fills it in."""

    # Operators and containers.
    add: Primitive
    add_in_place: Primitive
    subtract: Primitive
    equal: Primitive
    not_equal: Primitive
    not_: Primitive
    is_not: Primitive
    getitem: Primitive
    setitem: Primitive
    make_slice: Primitive
    list_getitem: Primitive
    append: Primitive
    float: Primitive
    len: Primitive
    zip: Primitive
    reversed: Primitive
    release: Primitive

    # Arrays.
    item: Primitive  # `array[index]`
    store: Primitive  # `array[index] = value`
    asarray: Primitive
    copy: Primitive  # in the same layout
    row_major_copy: Primitive
    shape: Primitive
    ndim: Primitive
    zeros: Primitive
    zeros_like: Primitive
    may_share_memory: Primitive
    errstate: Primitive

    # The pieces of a gradient.
    accumulate_at: Primitive
    call_shared: Primitive
    cast: Primitive
    cast_like: Primitive
    check_real: Primitive
    check_unchanged: Primitive
    conformed: Primitive
    cut_like: Primitive
    fresh: Primitive
    gradient_like: Primitive
    leaves: Primitive
    new_shadow_map: Primitive
    overlapping: Primitive
    rebuilt: Primitive
    refuse: Primitive
    shadow: Primitive
    take_out: Primitive
    with_gradient: Primitive
    zero_cotangent: Primitive

    array_class: type[Any]
    window_classes: tuple[type, ...]  # they are no arrays, but read and write the elements of one
    array_member: Callable[[str], Primitive | None]  # a method or an attribute
    dialect_member: Callable[[str], Primitive | None]  # the same, of any other dialect
    traps_are_set: Callable[[], bool]  # whether arithmetic may raise in the running thread
    bind_arguments: Callable[..., Sequence[Node]]  # for a call that is more than one argument for each parameter
    with_wide_integers: Callable[..., Value | None]  # an op's result, if that changes for an `int` outside int64
    iterate: Callable[[RuleContext, Value], Step[Callable[[], Elements]]]  # that function reads the present store
    take_item: Callable[[RuleContext, Node, Node], Step[Node | None]]  # None if the iterable cannot be indexed
    enter: Callable[[RuleContext, Value], Step[Manager]]
    # In differentiated code, a step that does the same and can be differentiated. For a loop, a region and its operand.
    restate: Callable[[RuleContext, Primitive, Sequence[Node], Keywords], Step[Node] | None]
    restate_loop: Callable[[RuleContext, Apply, Sequence[Node]], Step[tuple[Graph, Node]] | None]

    # These import what they give, so that a program loads only what it uses.
    rules: Callable[[], Sequence[Rule]]  # the rewrite rules that keep every bit
    rounding_rules: Callable[[], Sequence[Rule]]
    containers: Callable[[], Mapping[Primitive, Callable[[Apply], Contents | None]]]  # by the op that makes one
    gradients: Callable[[], GradientHooks]  # also attaches each `Gradient.restate`


OPS = Language()
