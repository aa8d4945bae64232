"""SciPy."""

PARTS = {
    "scipy.cluster": "cluster",
    "scipy.constants": "constants",
    "scipy.fft": "fft",
    "scipy.fftpack": "fft",
    "scipy.integrate": "integrate",
    "scipy.interpolate": "interpolate",
    "scipy.io": "io",
    "scipy.linalg": "linalg.builders linalg.factors linalg.solvers linalg.gradients",
    "scipy.ndimage": "ndimage.filters ndimage.geometry ndimage.measurements",
    "scipy.optimize": "optimize.equations optimize.linear optimize.minimizers",
    "scipy.signal": """signal.convolution signal.design signal.filtering signal.peaks signal.spectra signal.systems
        signal.waveforms""",
    "scipy.signal.windows": "signal.waveforms",
    "scipy.sparse": "sparse",
    "scipy.spatial": "spatial",
    "scipy.spatial.distance": "spatial",
    "scipy.spatial.transform": "rotations",
    "scipy.special": "special.functions special.gradients special.polynomials",
    "scipy.stats": "stats.distributions stats.hypotheses stats.summaries",
}
