"""The assertions of `np.testing`, loaded lazily. Like `assert`, one that fails is the program's own doing."""

from anfer.analysis.lattice.values import NONE
from anfer.ops.numpy.housekeeping import giving
from anfer.ops.originals import np

ASSERTIONS = [
    "assert_",
    "assert_allclose",
    "assert_almost_equal",
    "assert_approx_equal",
    "assert_array_almost_equal",
    "assert_array_almost_equal_nulp",
    "assert_array_equal",
    "assert_array_less",
    "assert_equal",
    "assert_string_equal",
]

for _name in ASSERTIONS:
    giving(NONE, getattr(np.testing, _name), f"numpy.testing:{_name}")
