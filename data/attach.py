"""Write this folder's coastline, places and presets into ensemble.nc."""

import json
from pathlib import Path

import netCDF4

from emulation import Ensemble, files
from emulation.ensemble.geometry import Landmarks
from emulation.ensemble.landmarks import read_coastline, read_places

HERE = Path(__file__).parent
CREDIT = "Coastline: GSHHG (Wessel and Smith). Places: GeoNames, Wikipedia."
PRESETS = {
    "The paper's scenario": "paper",
    "Observed directions": "observed-directions",
    "A collapse the size of June 1997's": "collapse-1997",
    "A collapse the size of February 2010's": "collapse-2010",
    "A collapse the size of July 2003's": "collapse-2003",
}


def attributes() -> dict[str, object]:
    grid = Ensemble.open(HERE / "ensemble.nc").grid
    places = read_places((HERE / "places.csv").read_bytes(), "places.csv", grid)
    landmarks = Landmarks(None, *read_coastline(HERE / "coastline.geojson", grid), places, CREDIT)
    presets = {
        name: (HERE / f"scenarios/{stem}.toml").read_text() for name, stem in PRESETS.items()
    }
    return {**files.stamp("ensemble"), **landmarks.to_attrs(), "scenarios": json.dumps(presets)}


if __name__ == "__main__":
    attached = attributes()
    with netCDF4.Dataset(HERE / "ensemble.nc", "a") as ensemble:
        ensemble.setncatts(attached)
