"""NumPy's readers, on files that can be looked at. For any other file they are the ops that they always are."""

# mypy: allow-untyped-defs, allow-untyped-calls
import zipfile
from typing import IO, Any

import numpy as np

from anfer import kit
from anfer.libraries.numpy.records import Records, fields_in_file
from anfer.libraries.numpy.subclasses import Subclass, plain

numpy = kit.Library("numpy")
_OF_MAPS = ("flush", "filename", "offset", "mode", "_mmap")
_CALLS_CODE = ("converters", "like")


def _header(stream: IO[bytes]) -> kit.Value:
    read = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}
    shape, _, dtype = read[np.lib.format.read_magic(stream)](stream)
    return kit.ANY if dtype.hasobject else kit.array_in_file(dtype, shape)


@kit.reader(header_only=True)
def _arrays_in(path: str) -> Any:
    """One array, or an archive's by their keys. Only headers are read, so nothing is unpickled."""
    with open(path, "rb") as stream:
        if stream.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX:
            stream.seek(0)
            return _header(stream)
    with np.load(path, allow_pickle=False) as archive:
        members: zipfile.ZipFile = archive.zip
        return {key: _header(members.open(f"{key}.npy")) for key in archive.files}


@numpy.code()
def load(file, mmap_mode=None, *args, **options):
    found = _arrays_in(file)
    if isinstance(found, dict):
        return NpzFile(found)
    if found is None or not (mmap_mode is None or (kit.has_rank(found) and kit.is_checking())):
        return np.load(file, mmap_mode, *args, **options)
    return found if mmap_mode is None else memmap(found)


@kit.extends(np.memmap)
class memmap(Subclass):
    """Arithmetic gives plain arrays. So do its methods here, which is why only `check` gets one."""

    def __init__(self, array):
        self._array = array

    def _like(self, result):
        return result

    def __getitem__(self, index):
        part = self._array[plain(index)]
        return memmap(part) if kit.has_rank(part) and part.ndim else part

    def reshape(self, *shape, **options):
        return memmap(self._array.reshape(*shape, **options))

    def __iter__(self):
        return iter(self._array)

    def __getattr__(self, name):
        return kit.unknown() if name in _OF_MAPS else getattr(self._array, name)


class NpzFile:
    def __init__(self, arrays):
        self._arrays = arrays
        self.files = list(arrays)

    def __getitem__(self, key):
        if not (kit.is_constant(key) and isinstance(key, str)):
            return self._arrays[key] if isinstance(key, str) else kit.unknown(key)
        key = key if key in self._arrays else key.removesuffix(".npy")
        if key not in self._arrays:
            kit.fail(KeyError, "the archive has no array '{}', only {}", key, ", ".join(self._arrays), code="key")
        return self._arrays[key]

    def __contains__(self, key):
        return key in self._arrays or (isinstance(key, str) and key.removesuffix(".npy") in self._arrays)

    def __iter__(self):
        yield from self._arrays

    def __len__(self):
        return len(self._arrays)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass

    def close(self):
        pass

    def keys(self):
        return self._arrays.keys()

    def values(self):
        return self._arrays.values()

    def items(self):
        return self._arrays.items()

    def __getattr__(self, name):
        if name in ("shape", "T", "ndim", "dtype", "size", "reshape", "astype", "mean", "sum", "max", "min"):
            kit.fail(AttributeError, "an archive of arrays has no attribute '{}'", name, code="attribute")
        return kit.unknown()


@kit.reader()
def _text_table(path: str, name: str, *args: Any, **options: Any) -> Any:
    if len(args) > 3 or any(options.get(each) is not None for each in _CALLS_CODE) or kit.is_compressed(path):
        return None
    found = getattr(np, name)(path, *args, **options)
    if type(found) is not np.ndarray or not found.size:  # an empty file has yet to be filled
        return None
    return fields_in_file(found) if found.dtype.names and found.ndim else kit.array_in_file(found.dtype, found.shape)


def _table_from(found):
    return Records(*found) if isinstance(found, tuple) else found


@kit.reader()
def _raw_vector(path: str, *args: Any, **options: Any) -> Any:
    found = np.fromfile(path, *args, **options)
    return kit.array_in_file(found.dtype, found.shape) if found.size else None


@numpy.code()
def loadtxt(fname, *args, **options):
    found = _text_table(fname, "loadtxt", *args, **options)
    return np.loadtxt(fname, *args, **options) if found is None else _table_from(found)


@numpy.code()
def genfromtxt(fname, *args, **options):
    found = _text_table(fname, "genfromtxt", *args, **options)
    return np.genfromtxt(fname, *args, **options) if found is None else _table_from(found)


@numpy.code()
def fromfile(file, *args, **options):
    found = _raw_vector(file, *args, **options)
    return np.fromfile(file, *args, **options) if found is None else found
