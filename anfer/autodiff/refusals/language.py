"""The obstacles that only the language can recognise."""

from collections.abc import Callable

from attrs import frozen

from anfer.analysis.lattice.values import Value
from anfer.autodiff.dataflow.activity import Activity
from anfer.ir.graph import Apply


@frozen
class LanguageChecks:
    may_store: Callable[[Value], bool]  # a callback may put a value somewhere that outlasts its call
    may_swallow: Callable[[Apply], bool]  # a `with` may swallow an exception
    changes_operand: Callable[[Apply], bool]  # unknown code is an assignment to its first operand
    check_encodings: Callable[[Activity], None]  # refuses a gradient through text, bits or files
