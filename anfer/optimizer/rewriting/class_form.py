"""Rules as a class: several patterns, and one replacement for them all."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from anfer.ir.errors import refusal
from anfer.optimizer.rewriting.captures import RuleTracer
from anfer.optimizer.rewriting.rules import Match, Rule
from anfer.optimizer.rewriting.tracing import outputs_of, traced
from anfer.optimizer.rewriting.vocabulary import var

F = TypeVar("F", bound=Callable[..., Any])


def pattern(method: F) -> F:
    """Mark a method of a `Pass` as one of its patterns. It takes `inputs`."""
    method.__anfer_pattern__ = True  # type: ignore[attr-defined]
    return method


class Inputs:
    """As many inputs as are asked for, by `inputs[i]` or `inputs[:n]`."""

    def __init__(self, get: Callable[[str], Any]) -> None:
        self._get = get

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            bounds = (index.start or 0, index.stop, 1 if index.step is None else index.step)
            if not all(isinstance(bound, int) and bound >= 0 for bound in bounds) or not bounds[2]:
                raise refusal("rule", "`inputs` has no end, so a slice needs a stop and no negative part: `inputs[:3]`")
            return [self[at] for at in range(*bounds)]
        if not isinstance(index, int) or index < 0:
            raise refusal("rule", f"`inputs` has no end, so an index is an integer from 0, not {index!r}")
        return self._get(f"inputs[{index}]")

    def __iter__(self) -> Iterator[Any]:
        raise refusal("rule", "`inputs` has no end, so it cannot be iterated or unpacked; write `a, b = inputs[:2]`")

    def __len__(self) -> int:
        raise refusal("rule", "`inputs` has no end, and so no length; write `inputs[:n]`")


class Pass:
    """Subclasses define `@pattern` methods and `replacement(self, inputs[, match[, context]])`, which may give None."""

    shared: ClassVar[bool] = False
    commute: ClassVar[bool] = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in _pattern_names(cls):
            if len(_parameters(cls, name)) != 1:
                raise refusal("rule", f"the pattern {cls.__name__}.{name} must take (self, inputs)")
        if hasattr(cls, "replacement"):
            if not 1 <= len(_parameters(cls, "replacement")) <= 3:
                raise refusal("rule", f"{cls.__name__}.replacement must take (self, inputs[, match[, context]])")
        elif _pattern_names(cls):
            raise refusal("rule", f"{cls.__name__} has patterns, but no `replacement` method")

    def __anfer_rules__(self) -> list[Rule]:
        names = _pattern_names(type(self))
        if not names:
            raise refusal("rule", f"{type(self).__name__} has no method marked with @pattern")
        return [self._rule(name) for name in names]

    def _rule(self, name: str) -> Rule:
        cls = type(self)
        written = outputs_of(traced(getattr(cls, name), self, Inputs(var)))
        rule = Rule(tuple(written), name=f"{cls.__name__}.{name}", shared=self.shared, commute=self.commute)
        wanted = _parameters(cls, "replacement")[1:]

        def replace(match: Match, tracer: RuleTracer) -> Any:
            extras = [match.context] if wanted == ["context"] else [match, match.context][: len(wanted)]
            return self.replacement(Inputs(lambda each: tracer.show(match[each])), *extras)  # type: ignore[attr-defined]

        rule.replacement = replace
        return rule


def _pattern_names(cls: type) -> list[str]:
    names = dict.fromkeys(name for owner in reversed(cls.__mro__) for name in vars(owner))
    return [name for name in names if getattr(getattr(cls, name, None), "__anfer_pattern__", False)]


def _parameters(cls: type, name: str) -> list[str]:
    """Those after `self`. None at all unless it is a plain method with only positional ones."""
    method = inspect.getattr_static(cls, name)
    listed = list(inspect.signature(method).parameters.values()) if inspect.isfunction(method) else []
    return [p.name for p in listed[1:]] if all(p.kind <= p.POSITIONAL_OR_KEYWORD for p in listed) else []
