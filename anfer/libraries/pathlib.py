"""`pathlib.Path`, as far as it names data files. What is made from a path that is not known is unknown."""

# mypy: allow-untyped-defs, allow-untyped-calls
import pathlib

from anfer import kit
from anfer.frontend.static import path_values
from anfer.libraries import io
from anfer.libraries.os.paths import text_value, texts_in

library = kit.Library("pathlib")


@kit.intrinsic
def _joined(context: kit.RuleContext, *parts: kit.Value) -> kit.Value:
    found = path_values.call(pathlib.Path, *texts_in(context, parts))
    if found is path_values.UNKNOWN:
        context.escape(*parts)
    return kit.NONE if found is path_values.UNKNOWN else kit.Const(str(found))


@kit.intrinsic
def _member(context: kit.RuleContext, path: kit.Value, name: kit.Const, *args: kit.Value) -> kit.Step[kit.Value]:
    """The text of an attribute, or of the result of a method."""
    text, *rest = texts_in(context, (path, *args))
    owner = path_values.call(pathlib.Path, text)
    if callable(getattr(pathlib.Path, name.value)):
        found = path_values.call_method(owner, name.value, *rest)
    else:
        found = path_values.attribute(owner, name.value)
    return (yield from text_value(context, str(found) if isinstance(found, pathlib.Path) else found))


@kit.intrinsic
def _matches(context: kit.RuleContext, path: kit.Value, pattern: kit.Value) -> kit.Value:
    from anfer.frontend.data.listings import listing

    folder, text = texts_in(context, (path, pattern))
    # Unlike the module `glob`, a path finds hidden files too.
    is_plain = isinstance(folder, str) and isinstance(text, str) and "**" not in text
    return listing(context, folder if is_plain else None, text, hidden=True)


def _path(text):
    return Path(text) if kit.is_known(text) else kit.unknown()


def _paths(texts):
    return (Path(text) for text in texts) if kit.is_known(texts) else kit.unknown()


def _giving_path(name):
    def method(self, *args):
        return _path(_member(self, name, *args))

    return method


def _giving_text(name):
    return lambda self: _member(self, name)


@library.code()
@kit.steady
class Path:
    def __init__(self, *parts):
        self._fspath = _joined(*parts)

    @staticmethod
    def cwd():
        return Path().absolute()

    def __truediv__(self, other):
        return _path(_member(self, "joinpath", other))

    def __rtruediv__(self, other):
        return Path(other) / self

    parent = property(lambda self: _path(_member(self, "parent")))
    parents = property(lambda self: _Parents(self))
    name, stem, suffix = (property(_giving_text(each)) for each in ("name", "stem", "suffix"))
    absolute, resolve, joinpath, with_name, with_suffix = map(
        _giving_path, ("absolute", "resolve", "joinpath", "with_name", "with_suffix")
    )
    __str__ = as_posix = _giving_text("as_posix")

    def glob(self, pattern):
        return _paths(_matches(self, pattern))

    def iterdir(self):
        return _paths(_matches(self, "*"))

    def open(self, *args, **options):
        return io.open(self, *args, **options)


@kit.steady
class _Parents:
    def __init__(self, path):
        self._path = path

    def __getitem__(self, index):
        if not (isinstance(index, int) and kit.is_constant(index) and 0 <= index < 8):
            return kit.unknown()
        path = self._path
        for _ in range(index + 1):
            path = path.parent
        return path
