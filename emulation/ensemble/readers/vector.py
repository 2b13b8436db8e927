"""Shapes and their attributes, in any vector format that GDAL reads."""

import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyproj
import shapely
lazy import pyogrio

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.zones import mended
from emulation.errors import InputError

MAX_BYTES = 200_000_000
SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip", ".kml", ".kmz")
_FAR = 1e9  # Where a point goes that has no projection, as on the far side of the Earth.
_STRAIGHT_DEGREES = 0.02  # An edge this long is as good as straight in any projection.


@dataclass(frozen=True, eq=False)
class VectorLayer:
    """A shape for each row of `table`, or None. `crs` is as the file states it, if it does."""

    path: Path
    shapes: Array
    table: pd.DataFrame
    crs: str | None

    def crs_for(self, grid: Grid) -> pyproj.CRS | None:
        """The CRS of its coordinates; or None if they are to be taken as the grid's own."""
        points = shapely.get_coordinates(self.shapes)
        if not np.isfinite(points).all():
            raise InputError(f"{self.path} has a coordinate that is not a number.")
        crs = pyproj.CRS(self.crs or "EPSG:4326")
        # GDAL calls all GeoJSON WGS84, though GIS programs save it in a grid's own metres too.
        in_metres = crs.is_geographic and np.abs(points).max(initial=0) > 360
        return None if grid.crs is None or in_metres or crs.is_engineering else crs

    def on(self, grid: Grid) -> Array:
        """Its shapes, valid, in the grid's coordinates."""
        crs = self.crs_for(grid)
        shapes = self.shapes
        if crs is None:
            return mended(shapes)
        to_grid = pyproj.Transformer.from_crs(crs, grid.crs, always_xy=True)

        def projected(x: Array, y: Array) -> Array:
            return np.nan_to_num(to_grid.transform(x, y), nan=_FAR, posinf=_FAR, neginf=-_FAR)

        if crs.is_geographic:
            lengths = shapely.length(shapes)
            shapes = shapes.copy()
            long = (lengths > _STRAIGHT_DEGREES) & (lengths < 180)
            shapes[long] = shapely.segmentize(mended(shapes[long]), _STRAIGHT_DEGREES)
        return mended(shapely.transform(shapes, projected, interleaved=False))

    def assumption(self, grid: Grid) -> str:
        """A sentence on its coordinates, if the file does not say what they are."""
        if self.crs or grid.crs is None:
            return ""
        taken = "WGS84 degrees" if self.crs_for(grid) else "the grid's own metres"
        return f"{self.path.name} states no CRS, so its coordinates are taken as {taken}."


def off_the_grid(path: files.PathLike, grid: Grid) -> InputError:
    """The error for a file with nothing on the grid, which is nearly always a fault of its CRS."""
    remedy = "Check its CRS: a shapefile needs its .prj, and longitude comes before latitude."
    if grid.crs is None:
        remedy = "This ensemble has no CRS, so the file must be in the grid's own metres."
    return InputError(f"All of {path} lies outside the grid. {remedy}")


def members(archive: zipfile.ZipFile, name: files.PathLike) -> list[str]:
    """The vector files in an archive."""
    every = [each for each in archive.infolist() if "__MACOSX" not in each.filename]
    if sum(each.file_size for each in every) > 2 * MAX_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {2 * MAX_BYTES / 1e6:g} MB.")
    found = [each.filename for each in every if each.filename.lower().endswith(SUFFIXES)]
    if not found:
        raise InputError(f"{name} holds no shapefile, GeoPackage, GeoJSON or KML file.")
    return found


def _sources(path: Path) -> list[Any]:
    if path.suffix.lower().endswith("json"):
        return [files.read_text(path, MAX_BYTES).encode()]
    if path.suffix.lower() not in (".zip", ".kmz"):
        return [str(path.resolve())]
    with zipfile.ZipFile(path) as archive:
        return [f"/vsizip/{{{path.resolve()}}}/{name}" for name in members(archive, path)]


def layers(path: Path, most: int, what: str = "shapes") -> Iterator[VectorLayer]:
    """A file's layers that have shapes. Reading stops, with a refusal, after `most` shapes."""
    files.check_readable(path, MAX_BYTES)
    left = most
    try:
        with warnings.catch_warnings(action="ignore"):
            for source in _sources(path):
                for index in range(1) if isinstance(source, bytes) else _with_shapes(source):
                    about, _, found, columns = pyogrio.raw.read(
                        source, index, force_2d=True, max_features=left + 1, datetime_as_string=True
                    )
                    if (left := left - len(found)) < 0:
                        raise InputError(f"{path} has more than the limit of {most:,} {what}.")
                    table = pd.DataFrame(
                        dict(zip(about["fields"], columns, strict=True)), range(len(found))
                    )
                    shapes = shapely.from_wkb(found, on_invalid="fix")
                    yield VectorLayer(path, shapes, table, about["crs"])
    except (RuntimeError, UnicodeError, zipfile.BadZipFile, shapely.errors.ShapelyError) as error:
        lone = " A .shp needs its .shx and .dbf beside it." if path.suffix.lower() == ".shp" else ""
        raise InputError(
            f"{path} is damaged, or is not a vector file such as GeoJSON, GeoPackage, a shapefile "
            f"or KML.{lone}"
        ) from error


def _with_shapes(source: str) -> list[int]:
    return [index for index, (_, kind) in enumerate(pyogrio.list_layers(source)) if kind]
