"""What `infer` gives."""

from collections.abc import Mapping, Sequence
from typing import Any

from anfer.subjects import Run, Subject


class Analysis:
    def __init__(self, subject: Subject, args: Sequence[Any], kwargs: Mapping[str, Any], run: Run) -> None:
        self.result = run.result
