"""ESRI ASCII grids."""

import re
from pathlib import Path

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.limits import check_cells
from emulation.ensemble.readers.gdal import with_sidecars
from emulation.ensemble.readers.raster import Raster, centres, numbers, without_nodata

HEADER_LINE = re.compile(
    r"\s*(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|d[xy]|nodata_value)\s+(\S+)", re.IGNORECASE
)


def _axis(header: dict[str, str], axis: str, count: int) -> Array:
    step = float(header.get(f"d{axis}") or header["cellsize"])
    centre = header.get(f"{axis}llcenter")
    edge = float(header[f"{axis}llcorner"]) if centre is None else float(centre) - step / 2
    return centres(edge, step, count)


def read(text: str, path: Path) -> Raster:
    """From the `text` of the file at `path`."""
    text = text.replace(",", ".")  # ArcGIS writes its locale's decimal mark.
    header = {}
    end = 0
    while line := HEADER_LINE.match(text, end):
        header[line[1].lower()] = line[2]
        end = line.end()
    rows, columns = int(float(header["nrows"])), int(float(header["ncols"]))
    check_cells(rows * columns)
    body = text[end:]
    nodata = header.get("nodata_value", "-9999")
    if not re.search(r"\d", nodata):  # GRASS writes "null" or "*".
        body = body.replace(nodata, "nan")
        nodata = "nan"
    values = without_nodata(numbers(body, rows, columns)[::-1], float(nodata))
    grid = Grid(_axis(header, "x", columns), _axis(header, "y", rows))
    return with_sidecars(Raster(grid, values, "ESRI ASCII"), path)
