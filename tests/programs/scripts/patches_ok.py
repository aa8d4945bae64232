import numpy as np


def im2col(x, k, s):
    N, C, H, W = x.shape
    oh, ow = (H - k) // s + 1, (W - k) // s + 1
    cols = []
    for i in range(0, H - k + 1, s):
        for j in range(0, W - k + 1, s):
            cols.append(x[:, :, i : i + k, j : j + k].reshape(N, -1))
    return np.stack(cols, 1), oh, ow


def conv(img, ker):
    out = np.zeros_like(img)
    pad = np.pad(img, 1)
    for i in range(img.shape[0]):
        for j in range(img.shape[1]):
            out[i, j] = np.sum(pad[i : i + 3, j : j + 3] * ker)
    return out


x = np.random.rand(2, 3, 28, 28)
c, oh, ow = im2col(x, 3, 1)
y = (c @ np.ones((27, 4))).reshape(2, oh, ow, 4)
print(conv(x[0, 0], np.ones((3, 3))))
