import sys

import numpy as np

try:
    import a_library_that_is_not_installed as fast
except ImportError:
    fast = None

try:
    from numpy import trapezoid
except ImportError:
    from numpy import trapz as trapezoid

try:
    from numpy import a_name_from_another_release as cube
except ImportError:

    def cube(x):
        return x**3


if sys.version_info < (3,):
    text = unicode  # noqa: F821

integrate = np.trapezoid if hasattr(np, "trapezoid") else np.trapz
x = np.linspace(0, 1, 11)
y = fast.cube(x) if fast is not None else cube(x)
print(trapezoid(y, x), integrate(y, x))
