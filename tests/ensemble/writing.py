"""Runs written as simulators and people write them."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import rasterio
import shapely
import xarray as xr

from benchmarks.ensembles import cones
from emulation.ensemble.design_table import Conventions
from emulation.ensemble.importing import ImportOptions, import_runs

WEST, SOUTH, CELL = 500_000, 4_000_000, 100
SIZES = {"volume": (1e4, 3e7), "basal_friction": (8, 20)}


def write_titan(path, height, west=0, south=0, step=10):
    rows, columns = height.shape
    header = f"Nx={columns}: X={{ {west}, {west + step * columns}}}\n"
    header += f"Ny={rows}: Y={{ {south}, {south + step * rows - 1e-6}}}\nPileheight="
    np.savetxt(path, height, "%g", header=header, comments="")


def write_ascii(path, height, west=0, south=0, step=10, origin="corner", nodata=-9999):
    shift = step / 2 * (origin == "center")
    header = f"NCOLS {height.shape[1]}\nnrows {len(height)}\nxll{origin} {west + shift}\n"
    header += f"yll{origin} {south + shift}\ncellsize {step}\nNODATA_value {nodata}"
    cells = np.where(np.isnan(height), str(nodata), np.char.mod("%g", height))
    np.savetxt(path, cells[::-1], "%s", header=header, comments="")


def write_tiff(
    path, height, west=0, south=0, step=10, north_up=True, crs="EPSG:32620", nodata=-1, **bands
):
    """`height` may be a stack. `bands` sets such properties as `units`, alike for every band."""
    stack = np.array(height, np.float32, ndmin=3)
    count, rows, columns = stack.shape
    top = (-step, south + step * rows) if north_up else (step, south)
    transform = step and rasterio.Affine(step, 0, west, 0, *top)
    profile = {"dtype": "float32", "nodata": nodata, "crs": crs, "transform": transform or None}
    with rasterio.open(path, "w", "GTiff", columns, rows, count, **profile) as file:
        file.write(np.nan_to_num(stack[:, ::-1] if north_up else stack, nan=nodata or 0))
        for name, value in bands.items():
            setattr(file, name, value if isinstance(value, list) else [value] * count)


@dataclass
class Study:
    """Round flows in a folder. Change `table` or `depths`, `write`, and import."""

    root: Path
    table: pd.DataFrame
    depths: np.ndarray

    @classmethod
    def of(cls, root, runs=24, ranges=SIZES, side=24):
        ensemble = cones(runs, ranges, side)
        (root / "runs").mkdir(parents=True)
        return cls(root, pd.DataFrame(ensemble.design.values), ensemble.output.round(3))

    def write(self, name="h{}.asc", depths=None, first=0, **options):
        writers = {".asc": write_ascii, ".tif": write_tiff}
        for run, depth in enumerate(self.depths if depths is None else depths, first):
            path = self.root / "runs" / name.format(run)
            path.parent.mkdir(exist_ok=True)
            writers.get(path.suffix, write_titan)(path, depth, WEST, SOUTH, CELL, **options)
        return self

    def imported(self, table=None, columns=None, **options):
        """`table` is saved as it stands, less its index."""
        table = self.table.rename_axis("run").reset_index() if table is None else table
        table.to_csv(self.root / "design.csv", index=False)
        conventions = Conventions(columns=columns or {})
        ensemble, self.notes = import_runs(
            self.root / "design.csv", self.root / "runs", conventions, ImportOptions(**options)
        )
        return ensemble

    def assert_whole(self, ensemble, depths=None, without=()):
        """Each run that is there has its own depths, and none but `without` is missing."""
        volumes = self.table["volume"].to_numpy()
        runs = [np.abs(volumes - each).argmin() for each in ensemble.design.values["volume"]]
        assert sorted([*runs, *without]) == list(range(len(volumes)))
        expected = self.depths if depths is None else depths
        np.testing.assert_allclose(ensemble.output, expected[runs], atol=1e-4, rtol=1e-5)


def write_shapes(path, shapes, epsg, **columns):
    """As a GIS would, in the format that the name ends in."""
    fields = [np.array(v, object if isinstance(v[0], str) else None) for v in columns.values()]
    kind = shapes[0].geom_type
    with warnings.catch_warnings(action="ignore"):  # That there is no CRS.
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapes),
            fields,
            list(columns),
            driver="KML" if path.suffix == ".kml" else None,
            geometry_type=kind,
            crs=epsg and f"EPSG:{epsg}",
        )


def foreign(study, depths):
    """A study as another program might write it to netCDF."""
    inputs = {name: ("run", column) for name, column in study.table.items()}
    centres = CELL * (np.arange(24) + 0.5)
    coords = {"x": WEST + centres, "y": SOUTH + centres}
    return xr.Dataset({"height": (("run", "y", "x"), depths), **inputs}, coords)
