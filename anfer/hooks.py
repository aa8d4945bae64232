"""What a lower layer needs of a higher one. `anfer/__init__.py` supplies each, with its imports put off."""

from collections.abc import Callable
from typing import Any

declare_ops: Callable[..., None]  # those of Python and NumPy, and of the libraries that the given functions are from
transformed: Callable[[Any], Any]  # `J(function)`, outside analysed code
html: Callable[[Any], str]  # how a notebook shows a `Program` or an `Analysis`
