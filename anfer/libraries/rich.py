"""Rich's progress bar, which passes its items through."""

from typing import Any

from anfer import kit

progress = kit.Library("rich.progress")


@progress.code()
def track(sequence: Any, *args: Any, **kwargs: Any) -> Any:
    kit.read(args, kwargs)
    return iter(sequence)
