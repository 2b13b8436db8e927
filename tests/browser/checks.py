"""What several tests ask of a page."""

import io

import numpy as np
from PIL import Image

INLAND = (588500.0, 1849500.0)


def assert_shows(visitor, data):
    np.testing.assert_allclose(visitor.maps()[0], data["probability"], rtol=1e-5)


def colour_at(visitor, x, y):
    picture = Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGB")
    return picture.getpixel(tuple(map(int, visitor.pixel(x, y))))
