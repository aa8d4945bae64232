import numpy as np
from scipy.signal import butter, filtfilt, find_peaks, iirnotch

rng = np.random.default_rng(0)
fs = 360
t = np.arange(0, 10, 1 / fs)
ecg = np.sin(2 * np.pi * 1.2 * t) ** 31 + 0.05 * rng.standard_normal(len(t))
def bandpass(data, low, high, fs, order=4):
    nyq = 0.5 * fs
    b, a = butter(order, [low / nyq, high / nyq], btype="band")
    return filtfilt(b, a, data)
clean = bandpass(ecg.reshape(-1, 1), 0.5, 40, fs)
b, a = iirnotch(50, 30, fs)
clean = filtfilt(b, a, clean)
peaks, props = find_peaks(clean, height=0.3, distance=fs * 0.4)
print(props["peak_heights"].mean())
rr = np.diff(peaks) / fs
rate = 60 / rr
slope = np.gradient(clean) * t
