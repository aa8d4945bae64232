"""pylab, which gathers the names of NumPy and of pyplot."""

import builtins

import numpy as np

from anfer import kit
from anfer.libraries.matplotlib import pyplot

top, inner = kit.Library("pylab"), kit.Library("matplotlib.pylab")
for _module in (np, np.fft, np.random, np.linalg):
    top.members |= {name: getattr(_module, name) for name in _module.__all__ if not name.startswith("_")}
top.members |= {name: getattr(builtins, name) for name in ("abs", "bool", "bytes", "max", "min", "pow", "round")}
top.members |= {"np": np, **pyplot.pyplot.members}
inner.members = top.members
