import numpy as np
from scipy import signal

rng = np.random.default_rng(0)
fs = 1e3
x = rng.normal(size=(4, 5000))
f, p = signal.welch(x, fs, nperseg=512)
band = (f >= 8) & (f <= 12)
alpha = p[:, band].mean(axis=1)
f2, tt, S = signal.spectrogram(x[0], fs, nperseg=128, noverlap=64)
centroid = (S * f2[:, None]).sum(0) / S.sum(0)
print(np.polyfit(tt, centroid, 1))
f3, t3, Z = signal.stft(x[0], fs, nperseg=200)
_, rec = signal.istft(Z * (np.abs(Z) > 0.01), fs)
print(np.abs(rec[:5000] - x[0]).max())
