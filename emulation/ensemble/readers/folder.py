"""A folder of results, each read as the quantity that the ensemble will hold."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
lazy from scipy import ndimage

from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.geometry import Grid
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import avaframe, results, titan2d
from emulation.ensemble.readers.raster import Raster
from emulation.ensemble.regrid import resample
from emulation.errors import InputError
from emulation.keywords import Keyword


@dataclass(frozen=True)
class Reading:
    """What the files cannot say for themselves. `unit` is that of any that state none."""

    quantity: Quantity | None
    unit: str
    crs_given: bool
    nodata_is_dry: bool


def _with_never_as_zero(times: Array, marked: bool) -> Array:
    """A zero at the source means "at once", and becomes the run's earliest time.

    Unless "never" is `marked` in another way, the source is told by lying beside that earliest
    time, with flow all round it.
    """
    zero = times == 0
    reached = (times > 0) & np.isfinite(times)
    if reached.any():
        earliest = times[reached].min()
        if not marked:
            patches = ndimage.label(zero)[0]
            open_ground = ndimage.binary_dilation(~zero & ~reached, border_value=1)
            beside = patches[ndimage.binary_dilation(times == earliest, np.ones((3, 3)))]
            zero &= np.isin(patches, np.setdiff1d(beside, patches[open_ground]))
        times = np.where(zero, earliest, times)
    return np.where(np.isposinf(times), np.float32(0), times)


def _band_names(bands: list[Raster], rows: int, path: Path) -> tuple[list[str], int | None]:
    """Their labels, if those tell them apart; or else their numbers, which start at 1."""
    labels = [band.label for band in bands]
    unlabelled = re.fullmatch(r"(band|layer|lyr)?\W?_?0*1", labels[0], re.IGNORECASE)
    if len(set(labels)) == len(bands) and not unlabelled:
        return labels, None
    if len(bands) != rows:
        raise InputError(
            f"{path} has {len(bands)} bands but the table {rows} rows, and the bands are not "
            "labelled with ids, so they cannot be paired."
        )
    return [f"band {number}" for number in range(1, rows + 1)], 1


@dataclass(frozen=True, eq=False)
class Folder:
    """Its results by name: files under `root`, or else the bands of its only file."""

    root: Path
    quantity: Quantity
    reading: Reading
    sources: dict[str, Path | Raster]
    numbered_from: int | None = None

    @classmethod
    def open(cls, root: Path, pattern: str | None, reading: Reading, rows: int) -> Folder:
        """For a table of so many `rows`. The root may be the one file of bands itself."""
        stack = root.suffix.lower() in (".tif", ".tiff") and root.is_file()
        paths = [Path(root.name)] if stack else results.find_results(root, pattern)
        root = root.parent if stack else root
        quantity = reading.quantity or Quantity()
        if avaframe.wrote(paths):
            quantity, paths = avaframe.choose(paths, reading.quantity)
            reading = replace(reading, unit=avaframe.unit_of(paths[0]))
        elif reading.unit and not (reading.quantity or units.factor(reading.unit, quantity.unit)):
            raise InputError(f"{reading.unit} is no unit of depth. Give {Keyword('quantity')} too.")
        bands = results.read_bands(root / paths[0]) if len(paths) == 1 or not quantity.unit else []
        if not quantity.unit:
            quantity = replace(quantity, unit=units.tidy(bands[0].unit))
        if not quantity.unit:
            raise InputError(
                f"Give the unit of {quantity.noun} with {Keyword('unit')}; "
                "1 means that it has none."
            )
        if len(paths) > 1 or len(bands) == 1:
            return cls(root, quantity, reading, {path.as_posix(): root / path for path in paths})
        names, first = _band_names(bands, rows, root / paths[0])
        return cls(root, quantity, reading, dict(zip(names, bands, strict=True)), first)

    @property
    def names(self) -> list[str]:
        """The results' names, in which the runs' ids are looked for."""
        return list(self.sources)

    def read(self, name: str) -> Raster:
        """One result: placed, in the quantity's unit, and with zero where the flow did not go."""
        source = self.sources[name]
        reading = self.reading
        raster = results.read_raster(source) if isinstance(source, Path) else source
        with results.naming(source if isinstance(source, Path) else name):
            raster = results.placed(raster, crs_given=reading.crs_given)
            raster = results.measured(raster, self.quantity, reading.unit)
            values = raster.values
            dry = np.isnan(values) & (reading.nodata_is_dry and raster.format != titan2d.FORMAT)
            if self.quantity.less_is_worse:
                values = _with_never_as_zero(values, marked=bool((np.isposinf(values) | dry).any()))
            values = np.where(dry, np.float32(0), values)
            if np.isnan(values).all():
                remedy = Keyword("nodata_is_dry", True)
                raise InputError(f"it has no data in any cell; if that is dry, give {remedy}.")
        return replace(raster, values=values)

    def terrain(self, grid: Grid) -> tuple[Array | None, list[str]]:
        """Elevations on the grid, if TITAN2D left any here; and a sentence that says so."""
        for path in self.root.rglob(f"{titan2d.TERRAIN}*"):
            try:
                terrain = resample(results.read_raster(path), grid, Quantity())
            except InputError as error:
                return None, [f"No relief was taken from {error}"]
            if np.isfinite(terrain).any():
                return terrain, [f"Relief is from {path.relative_to(self.root)}."]
        return None, []
