"""Write each demonstration's coastline, places and presets into its ensemble.nc."""

import json

import netCDF4

from emulation import Ensemble, bundled, files
from emulation.ensemble.geometry import Landmarks
from emulation.ensemble.landmarks import read_coastline, read_places

CREDIT = "Coastline: GSHHG (Wessel and Smith). Places: GeoNames, Wikipedia; valleys model-placed."
PRESETS = {
    "montserrat": {
        "The paper's scenario": "paper",
        "Up to the largest collapse on record": "largest-on-record",
        "Observed directions": "observed-directions",
        "A collapse the size of June 1997's": "collapse-1997",
        "A collapse the size of February 2010's": "collapse-2010",
        "A collapse the size of July 2003's": "collapse-2003",
    },
    "colima": {
        "Example: a vent near the summit": "summit",
        "Example: two vent areas": "two-areas",
    },
}


def attributes(name: str) -> dict[str, object]:
    """The global attributes that a demonstration's folder gives its ensemble."""
    folder = bundled.DATA / name
    presets = {
        title: (folder / f"scenarios/{stem}.toml").read_text()
        for title, stem in PRESETS[name].items()
    }
    attrs = {**files.stamp("ensemble"), "scenarios": json.dumps(presets)}
    if not (folder / "places.csv").exists():
        return attrs
    grid = Ensemble.open(bundled.ensemble(name)).grid
    places = read_places((folder / "places.csv").read_bytes(), "places.csv", grid)
    coast = read_coastline(folder / "coastline.geojson", grid)
    return attrs | Landmarks(None, *coast, places, CREDIT).to_attrs()


if __name__ == "__main__":
    for name in bundled.NAMES:
        attached = attributes(name)
        with netCDF4.Dataset(bundled.ensemble(name), "a") as ensemble:
            ensemble.setncatts(attached)
