"""`logging`: a message only shows its arguments, so they stay known."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit

logging = kit.Library("logging")


def _log(*values, exc_info=None, stack_info=False, stacklevel=1):
    print(*values)


logging.members.update(dict.fromkeys(("debug", "info", "warning", "error", "critical", "log"), _log))


@kit.steady
class _Logger:
    debug = info = warning = error = critical = log = staticmethod(_log)


@logging.code("getLogger")
def get_logger(name=None):
    return _Logger()
