"""What the gradient transform must know of Python. It is imported when a gradient is first expanded."""

from anfer.autodiff.refusals import LanguageChecks
from anfer.ops.python.gradients import callbacks, encodings, iteration, plain_forms, unknown_code  # noqa: F401

CHECKS = LanguageChecks(
    callbacks.may_store,
    callbacks.special_method_may_store,
    unknown_code.may_swallow,
    unknown_code.changes_operand,
    encodings.check,
)
