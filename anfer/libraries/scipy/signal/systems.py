# mypy: allow-untyped-defs, allow-untyped-calls
"""Linear systems and their responses, from scipy.signal."""

import numpy as np

from anfer import kit

signal = kit.Library("scipy.signal")


@signal.code("lti")  # given a numerator and a denominator, it makes a transfer function
@signal.code()
class TransferFunction:
    def __init__(self, num, den, /):
        self._has_one_output = np.ndim(num) < 2

    def step(self, X0=None, T=None, N=None):
        return step(self, X0, T, N)

    def impulse(self, X0=None, T=None, N=None):
        return step(self, X0, T, N)

    def output(self, U, T, X0=None):
        return lsim(self, U, T, X0)

    def bode(self, w=None, n=100):
        return bode(self, w, n)


def _outputs(system, times):
    """Axes of length 1 are squeezed out."""
    if isinstance(system, (tuple, list)) and len(system) == 2:
        system = TransferFunction(*system)
    if isinstance(system, TransferFunction) and system._has_one_output and len(times) > 1:
        return kit.some_array(None, times.shape)
    return kit.unknown(system)


@signal.code("impulse")
@signal.code()
def step(system, X0=None, T=None, N=None):
    times = np.zeros(100 if N is None else N) if T is None else np.asarray(T)
    return times, _outputs(system, times)


@signal.code()
def lsim(system, U, T, X0=None, interp=True):
    times = np.atleast_1d(np.asarray(T))
    # An input that is all zeros may have any length, and its values are not known.
    return times, _outputs(system, times), kit.unknown()


@signal.code()
def cont2discrete(system, dt, method="zoh", alpha=None):
    """Of a system in state space, the four matrices keep their shapes."""
    if not (isinstance(system, tuple) and len(system) == 4 and all(kit.outline(each).ndim == 2 for each in system)):
        raise NotImplementedError
    a, b, c, d = (kit.outline(each) for each in system)
    shapes = a.shape, b.shape, c.shape, d.shape if d.shape == (len(c), b.shape[1]) else None
    return (*(kit.some_array(None, shape) for shape in shapes), dt)


@signal.code()
def bode(system, w=None, n=100):
    frequencies = np.zeros(n) if w is None else kit.some_array(None, np.atleast_1d(np.asarray(w)).shape)
    return frequencies, kit.some_array(None, frequencies.shape), kit.some_array(None, frequencies.shape)
