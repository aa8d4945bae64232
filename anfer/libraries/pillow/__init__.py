"""Pillow: the mode and the size of each image."""

PARTS = {
    "PIL.Image": "making",
    **dict.fromkeys(["PIL.ImageDraw", "PIL.ImageEnhance", "PIL.ImageFilter", "PIL.ImageOps"], "tools"),
}
