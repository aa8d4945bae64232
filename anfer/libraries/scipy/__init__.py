"""SciPy."""

PARTS = {
    "scipy.constants": "constants",
    "scipy.fft": "fft",
    "scipy.fftpack": "fft",
    "scipy.io": "io",
    "scipy.linalg": "linalg.builders linalg.factors linalg.solvers linalg.gradients",
    "scipy.ndimage": "ndimage.filters ndimage.geometry ndimage.measurements",
    "scipy.signal": """signal.convolution signal.design signal.filtering signal.peaks signal.spectra signal.systems
        signal.waveforms""",
    "scipy.signal.windows": "signal.waveforms",
    "scipy.special": "special.functions special.gradients special.polynomials",
}
