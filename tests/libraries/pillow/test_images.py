"""The modes and sizes of images."""

import pytest
from PIL import Image

from tests.libraries.oracle import Oracle

HEAD = """
import json, numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
rgb, grey = Image.new("RGB", (12, 8)), Image.new("L", (12, 8))
hidden = json.loads
def arrays(*pictures):
    return [np.asarray(each) for each in pictures]
"""
FILES = {"a.png": "RGB", "b.png": "P", "c.png": "LA", "d.png": "1", "e.png": "I;16", "f.jpg": "L", "g.jpg": "CMYK"}
FILES |= {"h.gif": "P", "i.tif": "F", "j.tif": "I;16", "k.bmp": "1", "l.webp": "RGB", "m.png": "RGBA", "n.ppm": "RGB"}


@pytest.fixture
def oracle(tmp_path):
    for name, mode in FILES.items():
        Image.new(mode, (5, 3)).save(tmp_path / name)
    return Oracle(tmp_path, HEAD)


def each(template, names):
    return ", ".join(template.format(name) for name in names.split())


@pytest.mark.parametrize(
    "case",
    [
        each("Image.new('{}', [3, 2])", "1 L P I I;16 F LA PA RGB YCbCr LAB HSV RGBA RGBX CMYK"),
        each("Image.open('{}')", " ".join(FILES)),
        each("Image.fromarray(np.ones((2, 3), '{}'))", "? u1 i1 u2 i2 u4 i4 f4 f8"),
        each("Image.fromarray(np.ones((2, 3, {}), np.uint8))", "2 3 4") + ", Image.fromarray(np.ones(3))",
        "Image.fromarray(np.asarray(rgb), 'RGB'), Image.frombytes('L', (2, 1), b'ab'), Image.merge('LA', [grey, grey])",
        "rgb.copy(), rgb.convert('L'), grey.convert('RGBA'), rgb.quantize(4), grey.point(lambda v: v > 1, '1')",
        "rgb.resize((3, 4), Image.BILINEAR), rgb.crop((1, 2, rgb.width - 1, 20)), rgb.crop()",
        "*rgb.split(), *grey.split()",
        "rgb.rotate(30), rgb.rotate(-90, expand=True), rgb.rotate(180, expand=True), rgb.getchannel('G')",
        each("grey.transpose(Image.{0}), grey.transpose(Image.Transpose.{0})", " ".join(Image.Transpose.__members__)),
        "Image.blend(rgb, rgb, 0.5), "
        "Image.alpha_composite(*[rgb.convert('RGBA')] * 2), Image.composite(rgb, rgb, grey)",
        each("ImageOps.{}(rgb)", "autocontrast flip invert mirror solarize grayscale equalize"),
        "ImageOps.posterize(rgb, 2), ImageOps.colorize(grey, 'red', 'blue'), ImageOps.equalize(rgb.quantize())",
        "ImageOps.fit(rgb, (4, 5)), ImageOps.pad(rgb, (4, 5)), ImageOps.crop(rgb, 1)",
        "ImageOps.expand(rgb, 1), ImageOps.expand(rgb, (1, 2)), ImageOps.expand(rgb, (1, 2, 3, 4))",
        each("rgb.filter(ImageFilter.{})", "CONTOUR DETAIL EDGE_ENHANCE EDGE_ENHANCE_MORE EMBOSS FIND_EDGES SHARPEN"),
        each("rgb.filter(ImageFilter.{}(3))", "BoxBlur MaxFilter MedianFilter MinFilter ModeFilter UnsharpMask"),
        each("ImageEnhance.{}(rgb).enhance(2)", "Brightness Color Sharpness"),
        "rgb.filter(ImageFilter.BLUR), rgb.filter(ImageFilter.GaussianBlur(2)), ImageEnhance.Contrast(rgb).enhance(2)",
        "Image.open(hidden('\"a.png\"')).convert('RGB').resize((4, 2))",
    ],
)
def test_new_image(oracle, case):
    oracle.exact(f"arrays({case})")


@pytest.mark.parametrize(
    "case",
    [
        "im = rgb.copy(); im.thumbnail((6, 6)); im.thumbnail((50, 50)); im.putalpha(9); arrays(im)",
        "im = rgb.copy(); im.paste(grey, (0, 0, 12, 8), grey); im.paste('red', (0, 0, 1, 1)); arrays(im)",
        "im = rgb.copy(); xy = [0, 0, 1, 1]; ImageDraw.Draw(im).line(xy); im.putpixel((11, 7), 0); arrays(im, xy)",
        "im = rgb.copy(); im.save('z.jpg'); im.getbbox(); print(im, im.info, im.format); arrays(im), np.mean(im, 0)",
        "with Image.open('a.png') as im:\n pixels = im.load(); pixels[4, 2] = 0\nnp.zeros(im.size), pixels[0, 0]",
        "grey.getpixel((0, 0)), grey.convert('F').getpixel((-1, -1)), np.stack([rgb, rgb])",
        "im = rgb.copy(); im.shape if hasattr(im, 'shape') else 0; "
        "arrays(rgb if isinstance(rgb, Image.Image) else rgb[0])",
        f"import matplotlib.image as reader; {each('reader.imread({!r})', ' '.join(FILES))}",
    ],
)
def test_exact(oracle, case):
    oracle.exact(case)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("np.asarray(Image.open(hidden('\"a.png\"')), float)", "f64[_, _] | f64[_, _, _]"),
        ("import matplotlib.pyplot as plt; plt.imread(hidden('\"a.png\"')) > 0", "b8[_, _] | b8[_, _, _]"),
        ("np.asarray(Image.fromarray(np.uint8(hidden('[[1]]'))).convert('L'))", "u8[_, _]"),
        ("np.asarray(rgb.rotate(30, expand=True))", "u8[_, _, 3]"),
        ("np.asarray(rgb.crop((0.4, 0, 2.6, 4)))", "u8[4, _, 3]"),
        ("np.asarray(ImageOps.contain(grey, (5, 5)))", "u8[_, _]"),
        ("np.asarray(ImageOps.exif_transpose(grey))", "u8[12, 8] | u8[8, 12]"),
        ("im = grey.copy(); im.thumbnail((5, 5)); np.asarray(im)", "u8[3, 5] | u8[4, 5]"),
        ("im = grey.copy(); json.dumps(im, default=str); im.size", "Any"),
    ],
)
def test_partly_known(oracle, case, expected):
    oracle.sound(case, expected)


@pytest.mark.parametrize(
    ("case", "says"),
    [
        ("Image.fromarray(np.ones((4, 4, 3)))", "cannot handle the data type of f64[4, 4, 3]"),
        ("Image.fromarray(np.ones((3, 8, 8), np.uint8))", "u8[3, 8, 8]"),
        ("Image.fromarray(np.ones((8, 8, 1), np.uint8))", "u8[8, 8, 1]"),
        ("Image.fromarray(np.ones((8, 8), int))", "i64[8, 8]"),
        ("Image.new('RGB', np.asarray(rgb).shape)", "3 items"),
        ("rgb.resize(4, 4)", "not one number"),
        ("rgb.crop((4, 0, 2, 2))", "negative"),
        ("r, g, b, a = rgb.split(); 0", "3 values"),
        ("r, g, b = Image.open('m.png').getpixel((0, 0)); 0", "4 values"),
        ("[rgb.load()[y, x] for y in range(8) for x in range(12)]", "outside an image of size [12, 8]"),
        ("Image.merge('RGB', (grey, grey))", "there are 2 bands"),
        ("Image.blend(rgb, rgb.resize((8, 12)), 0.5)", "12 wide, but another is 8"),
        ("Image.blend(rgb, grey, 0.5)", "modes RGB and L"),
        ("rgb.paste(grey, (0, 0, 12, 9))", "the box is 9"),
        ("rgb.paste(rgb, (0, 0), rgb)", "bad transparency mask"),
        ("rgb.convert('RGBA').save('z.jpg')", "as JPEG"),
        ("rgb.shape", "no attribute 'shape'"),
        ("rgb[0]", "cannot be indexed"),
        ("rgb.thumbnail((4, 4)).size", "None"),
        ("np.zeros((4, 6, 3))[:] = Image.open(hidden('\"a.png\"')).resize((4, 6)); 0", "does not fit"),
        ("import matplotlib.pyplot as plt; plt.imread('m.png') @ np.ones(3)", "4 is not 3"),
    ],
)
def test_refused(oracle, case, says):
    oracle.fails(case, says)
