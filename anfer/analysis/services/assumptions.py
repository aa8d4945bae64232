"""What an analysis takes from outside itself: real objects, and its own earlier attempts."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from anfer.analysis.context import RuleContext
from anfer.analysis.machine import machine_of
from anfer.analysis.world import World

T = TypeVar("T")


def front_end(context: RuleContext) -> World:
    return machine_of(context).world


def observe(context: RuleContext, what: str, read: Callable[..., T], *operands: Any) -> T:
    """Ask about real objects. A program is stale once the answer is another object."""
    answer = read(*operands)
    machine_of(context).observed[what, *map(id, operands)] = what, functools.partial(read, *operands), answer
    return answer


def observations(context: RuleContext) -> list[str]:
    """What has been asked so far, in words."""
    return [what for what, _, _ in machine_of(context).observed.values()]


def made_once(context: RuleContext, key: Hashable, make: Callable[[], T]) -> T:
    """What was first made for this key. It outlasts a restart, so an assumption about it can still be found."""
    made = machine_of(context).restart_state.made
    if key not in made:
        made[key] = make()
    return made[key]  # type: ignore[no-any-return]
