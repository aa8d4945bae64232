import numpy as np


class Config:
    image = 28
    patch = 8
    channels = 3
    width = 32


def patchify(images, size):
    batch, height, width, channels = images.shape
    grid = images.reshape(batch, height // size, size, width // size, size, channels)
    return grid.transpose(0, 1, 3, 2, 4, 5).reshape(batch, -1, size * size * channels)


config = Config()
images = np.random.rand(2, config.image, config.image, config.channels)
tokens = patchify(images, config.patch) @ np.random.randn(config.patch**2 * config.channels, config.width)
first = np.broadcast_to(np.zeros(config.width), (len(tokens), 1, config.width))
print(np.concatenate([first, tokens], axis=1).shape)
