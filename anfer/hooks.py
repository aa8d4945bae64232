"""What a lower layer needs of a higher one. `anfer/__init__.py` supplies each, with its imports put off."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anfer.analysis.policies import DomainPolicy

declare_ops: Callable[..., None]  # those of Python and NumPy, and of the libraries that the given functions are from
bind_rules: Callable[[Any], None]  # let the rule that describes a library's function stand for it
array_library: Callable[[str], None]  # load the description of a package, if it has arrays of its own
transformed: Callable[[Any], Any]  # `J(function)`, outside analysed code
html: Callable[[Any], str]  # how a notebook shows a `Program` or an `Analysis`
reduced_product: Callable[[Any, Sequence[Any]], DomainPolicy]  # of users' domains, and those that arguments assume
