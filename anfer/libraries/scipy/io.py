"""`scipy.io`: MATLAB's files, and WAV files."""

# mypy: allow-untyped-defs, allow-untyped-calls
import math
import os
from typing import Any

import numpy as np

from anfer import kit, limits

io, wavfile = kit.Library("scipy.io"), kit.Library("scipy.io.wavfile")
_NUMBERS = ("double", "single", "logical", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


@kit.reader(header_only=True)
def _variables(path: str, **options: bool) -> Any:
    """The headers do not tell in which dtype numbers are stored, so the small variables are loaded for that."""
    import scipy.io

    listed = scipy.io.whosmat(path, appendmat=False)
    shapes = {name: shape for name, shape, kind in listed if kind in _NUMBERS}
    small = [name for name, shape in shapes.items() if math.prod(shape) * 8 * len(shapes) <= limits.DATA_BYTES]
    loaded = scipy.io.loadmat(path, appendmat=False, variable_names=small, **options)
    is_squeezed = options.get("squeeze_me") or options.get("simplify_cells")

    def variable(name: str) -> kit.Value:
        if type(found := loaded.get(name)) is np.ndarray and name in shapes:
            return kit.array_in_file(found.dtype, found.shape)
        is_large = name in shapes and name not in small and kinds[name] != "logical"  # which may be sparse
        return kit.Array(None, shapes[name]) if is_large and not is_squeezed else kit.ANY

    kinds = {name: kind for name, _, kind in listed}
    return {name: variable(name) for name in (*(each for each in loaded if each not in kinds), *kinds)}


@io.code()
def loadmat(file_name, *, squeeze_me=False, simplify_cells=False, mat_dtype=False, struct_as_record=True):
    found = _variables(file_name, squeeze_me=squeeze_me, simplify_cells=simplify_cells, mat_dtype=mat_dtype)
    return kit.read(file_name) if found is None else found


@kit.reader(header_only=True)
def _sound(path: str) -> Any:
    import scipy.io.wavfile

    rate, samples = scipy.io.wavfile.read(path, mmap=os.path.getsize(path) > limits.DATA_BYTES)
    return int(rate), kit.array_in_file(samples.dtype, samples.shape)


@wavfile.code()
def read(filename):
    found = _sound(filename)
    return (_some_rate(filename), kit.some_array(None, None)) if found is None else found


@kit.intrinsic
def _some_rate(context: kit.RuleContext, file: kit.Value) -> kit.Value:
    kit.lend(context, file)
    return kit.INT
