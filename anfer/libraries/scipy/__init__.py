"""SciPy."""

PARTS = {
    "scipy.constants": "constants",
}
