"""Matplotlib."""

PARTS = {
    "matplotlib.cm": "colours",
    "matplotlib.figure": "figures",
    "matplotlib.image": "image",
    "matplotlib.pylab": "pylab",
    "matplotlib.pyplot": "pyplot",
    "mpl_toolkits.mplot3d": "figures",
    "pylab": "pylab",
}
