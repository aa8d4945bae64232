import numpy as np


def make_image(height, width):
    y, x = np.mgrid[0:height, 0:width]
    channels = [(x * 255) // width, (y * 255) // height, (x + y) % 256]
    return np.stack(channels, axis=-1).astype(np.uint8)


def brighten(image, gain):
    out = image.astype(np.float32)
    out *= gain
    return np.clip(out, 0, 255).astype(np.uint8)


def histogram(image):
    grey = image @ np.array([0.299, 0.587, 0.114])
    counts, edges = np.histogram(grey, bins=16, range=(0, 256))
    return counts / counts.sum()


print(histogram(brighten(make_image(24, 32), 1.3)))
