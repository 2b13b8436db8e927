"""Reading exported figures back."""

import io
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from dashboard.export import figure


def words_of(svg):
    """Those of a file, on one line."""
    return " ".join(" ".join(ElementTree.parse(svg).getroot().itertext()).split())


def printed_colours(result, points):
    """The red, green and blue of a map's PNG, at some points of its grid."""
    picture = Image.open(io.BytesIO(result.render("png")))
    axes = figure._maps(result.data.attrs["title"], result.layers, result.scenery).figure.axes[0]
    axes.apply_aspect()
    pixels = axes.transData.transform(points) * picture.info["dpi"][0] / axes.figure.dpi
    return np.array([picture.getpixel((int(x), int(picture.height - y)))[:3] for x, y in pixels])
