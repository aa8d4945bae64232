"""Colour maps, which give four channels for each value."""

from typing import Any

import numpy as np

from anfer import kit

cm = kit.Library("matplotlib.cm")
_NAMES = """viridis plasma inferno magma cividis turbo jet hot cool gray bone rainbow hsv coolwarm bwr seismic Spectral
RdBu RdYlBu RdYlGn Blues Reds Greens Greys Oranges Purples Paired Set1 Set2 Set3 tab10 tab20 terrain"""


@kit.steady
class Colormap:
    def __call__(self, X: Any, alpha: Any = None) -> Any:
        """A single value gives a tuple."""
        return kit.some_array(np.float64, (*X.shape, 4)) if kit.has_rank(X) and X.ndim else kit.read(X)

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()


def get_cmap(name: Any = None, lut: Any = None) -> Any:
    return Colormap() if name is None or isinstance(name, (str, Colormap)) else kit.unknown(name)


cm.members |= {f"{name}{suffix}": Colormap() for name in _NAMES.split() for suffix in ("", "_r")}
