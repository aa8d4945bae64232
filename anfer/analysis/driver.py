"""Running the steps of an analysis on an explicit stack."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from anfer.analysis.context import Step
from anfer.analysis.frames import PathEnds, Restart
from anfer.analysis.reporting.faults import Fault, Unknown

T = TypeVar("T")


def drive(step: Step[T]) -> T:
    """Run a step, and the steps that it yields, on an explicit stack."""
    stack = [step]
    answer: Any = None
    error: BaseException | None = None
    while True:
        try:
            nested = stack[-1].send(answer) if error is None else stack[-1].throw(error)
        except StopIteration as stop:
            answer, error = stop.value, None
            stack.pop()
            if not stack:
                return answer  # type: ignore[no-any-return]
        except (PathEnds, Fault, Unknown) as raised:
            error = raised.with_traceback(None)
            stack.pop()
            if not stack:
                raise
        except BaseException:
            for suspended in reversed(stack):
                suspended.close()
            raise
        else:
            stack.append(nested)
            answer = error = None


def until_settled(attempt: Callable[[], T]) -> T:
    """Run an analysis again for as long as it learns that an assumption was wrong."""
    while True:
        try:
            return attempt()
        except Restart:
            continue
