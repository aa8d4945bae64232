"""tqdm's progress bars, which pass their items through."""

from typing import Any

from anfer import kit

_METHODS = ("clear", "close", "display", "refresh", "reset", "unpause", "update")
_COUNTERS = ("desc", "disable", "format_dict", "n", "postfix", "total")


def _shown(*args: Any, **kwargs: Any) -> Any:
    return kit.read(args, kwargs)


@kit.extends(object)
class tqdm:
    def __init__(self, iterable: Any = None, *args: Any, **kwargs: Any) -> None:
        self.iterable = iterable
        kit.read(args, kwargs)

    write = staticmethod(_shown)

    def __iter__(self) -> Any:
        return iter(self.iterable)

    def __len__(self) -> Any:
        """Without a sized iterable it is the total."""
        return len(self.iterable) if isinstance(self.iterable, (list, tuple, range)) else kit.unknown()

    def __enter__(self) -> "tqdm":
        return self

    def __exit__(self, *exception: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS or name.startswith(("set_description", "set_postfix")):
            return _shown
        return kit.unknown() if name in _COUNTERS else kit.unknown(self)


def trange(*bounds: Any, **kwargs: Any) -> tqdm:
    return tqdm(range(*bounds), **kwargs)


top, std, auto, autonotebook, notebook = libraries = [
    kit.Library(f"tqdm{module}") for module in ("", ".std", ".auto", ".autonotebook", ".notebook")
]
for _library in libraries:
    _library.members |= {"tqdm": tqdm, "trange": trange}
for _library in (top, notebook):
    _library.members |= {"tqdm_notebook": tqdm, "tnrange": trange}
