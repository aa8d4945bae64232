"""An array with named fields, as `genfromtxt` gives for a file with a header."""

# mypy: allow-untyped-defs, allow-untyped-calls
import numpy as np

from anfer import kit


def fields_in_file(records):
    """What a reader gives as the arguments of `Records`."""
    fields = {name: kit.array_in_file(records[name].dtype, records[name].shape) for name in records.dtype.names}
    return fields, kit.array_in_file(np.dtype(bool), records.shape)


@kit.extends(np.ndarray)
class Records:
    """`places` is a plain array of its shape. Its selections share its dtype, through which fields can be renamed."""

    def __init__(self, fields, places, dtype=None):
        self._fields, self._places = fields, places
        self._dtype = _Fields(tuple(fields)) if dtype is None else dtype

    shape = property(lambda self: self._places.shape)
    size = property(lambda self: self._places.size)
    ndim = property(lambda self: self._places.ndim)
    dtype = property(lambda self: self._dtype)

    def __len__(self):
        return len(self._places)

    def __getitem__(self, key):
        names = self._dtype.names
        if not (kit.is_known(key) and kit.is_constant(names)) or isinstance(key, list):
            return kit.unknown(self)
        if isinstance(key, tuple):  # a field may have axes of its own
            self._places[key]
            return kit.unknown(self)
        if not isinstance(key, str):
            places = self._places[key]
            if places.ndim == 0:  # one record, which is no array
                return kit.unknown()
            return Records({name: field[key] for name, field in self._fields.items()}, places, self._dtype)
        if kit.is_constant(key) and key not in names:
            kit.fail(ValueError, "there is no field '{}', only {}", key, ", ".join(names), code="key")
        return self._fields[key]

    def __setitem__(self, key, value):
        kit.read(key, value)


Records.__name__ = "array of records"


class _Fields:
    def __init__(self, names):
        self.names = names
