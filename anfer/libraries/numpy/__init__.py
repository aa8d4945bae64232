"""The members of NumPy that are described, and not among anfer's own operations."""

PARTS = {
    "numpy._ArrayLike": "array_likes",
    "numpy.asmatrix": "matrices",
    "numpy.bmat": "matrices",
    "numpy.ma": "masked",
    "numpy.matlib": "matrices",
    "numpy.matrix": "matrices",
    "numpy.poly1d": "polynomials",
    "numpy.polynomial": "polynomials",
}
PARTS |= {f"numpy.{name}": "files" for name in ("fromfile", "genfromtxt", "load", "loadtxt")}
