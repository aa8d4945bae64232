import numpy as np

x = np.random.rand(8000)
N, H = 256, 128
frames = np.array([x[i : i + N] for i in range(0, len(x), H)])
S = np.fft.rfft(frames * np.hanning(N), axis=1)
f = np.fft.rfftfreq(N)
print((abs(S) * f).sum(1))
out = np.zeros(len(x))
for k, fr in enumerate(np.fft.irfft(S)):
    out[k * H : k * H + N] += fr
pos = 0
e = []
while pos + N <= len(x):
    e.append(x[pos : pos + N] @ np.hanning(N))
    pos += H
print(np.array(e) + np.zeros(len(frames)))
