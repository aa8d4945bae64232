"""The forms that are restated, by the key of their primitive."""

from __future__ import annotations

from collections.abc import Callable

from anfer.autodiff.writer import Writer
from anfer.ir.graph import Apply, Node

# Writes the new form, and gives the node that stands for the old result. None keeps the application, after the rest.
Restating = Callable[[Writer, Apply], Node | None]
FORMS: dict[str, Restating] = {}


def restates(*primitives: str) -> Callable[[Restating], Restating]:
    def attach(form: Restating) -> Restating:
        FORMS.update(dict.fromkeys(primitives, form))
        return form

    return attach
