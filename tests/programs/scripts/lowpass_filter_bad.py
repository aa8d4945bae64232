import numpy as np

RATE = 800
t = np.arange(2 * RATE) / RATE
signal = np.sin(2 * np.pi * 5 * t) + 0.4 * np.sin(2 * np.pi * 120 * t)


def lowpass(x, cutoff):
    spectrum = np.fft.rfft(x)
    freqs = np.fft.fftfreq(x.size, d=1 / RATE)
    spectrum[freqs > cutoff] = 0
    return np.fft.irfft(spectrum, n=x.size)


def moving_average(x, width):
    return np.convolve(x, np.ones(width) / width, mode="same")


print(np.abs(lowpass(signal, 30) - moving_average(signal, 9)).max())
