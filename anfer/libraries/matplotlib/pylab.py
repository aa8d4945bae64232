"""pylab, which gathers the names of NumPy and of pyplot."""

import numpy as np

from anfer import kit
from anfer.libraries.matplotlib import pyplot

top, inner = kit.Library("pylab"), kit.Library("matplotlib.pylab")
# pylab restores these builtins, of which older versions hid some. Its version is its own.
_NOT_OF_NUMPY = ("abs", "bool", "bytes", "max", "min", "pow", "round", "__version__")
for _module in (np, np.fft, np.random, np.linalg):
    top.members |= {name: getattr(_module, name) for name in _module.__all__ if name not in _NOT_OF_NUMPY}
top.members |= {"np": np, **pyplot.pyplot.members}
inner.members = top.members
