import numpy as np
from scipy import ndimage, signal

rng = np.random.default_rng(0)
img = rng.integers(0, 255, (48, 64, 3), dtype=np.uint8)
gray = img.mean(axis=2)
k = np.array([[1, 0, -1], [2, 0, -2], [1, 0, -1]])
gx = signal.convolve2d(gray, k, mode="same", boundary="symm")
gy = ndimage.convolve(gray, k.T)
mag = np.hypot(gx, gy)
small = ndimage.zoom(img, (0.5, 0.5, 1))
lum = small @ [0.3, 0.59, 0.11]
rot = ndimage.rotate(gray, 30, reshape=False)
print(np.abs(rot - gray).mean())
med = ndimage.median_filter(img, size=(3, 3, 1))
