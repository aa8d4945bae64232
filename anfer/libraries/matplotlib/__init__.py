"""Matplotlib."""

PARTS = {
    "matplotlib.figure": "figures",
    "matplotlib.pylab": "pylab",
    "matplotlib.pyplot": "pyplot",
    "mpl_toolkits.mplot3d": "figures",
    "pylab": "pylab",
}
