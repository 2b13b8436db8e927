"""Write each demonstration's coastline, places, zones, presets and dry cut into its ensemble.nc."""

import json

import netCDF4

from emulation import Ensemble, bundled, files
from emulation.ensemble.geometry import Landmarks
from emulation.ensemble.readers import titan2d
from emulation.ensemble.readers.coastline import read_coastline
from emulation.ensemble.readers.places import read_places
from emulation.ensemble.readers.zones import read_zones
from emulation.ensemble.record import Record

CREDIT = "Coastline: GSHHG (Wessel and Smith). Places: GeoNames, Wikipedia; valleys model-placed."
STORED_TO = 0.01  # m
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
    runs = Ensemble.open(bundled.ensemble(name))
    films = titan2d.negligible_depth(runs.design.values["volume"])
    record = Record(dry_cut=(STORED_TO, float(films.max())))
    attrs = {**files.stamp("ensemble"), **record.to_attrs(), "scenarios": json.dumps(presets)}
    if not (folder / "places.csv").exists():
        return attrs
    grid = runs.grid
    places, _ = read_places((folder / "places.csv").read_bytes(), "places.csv", grid)
    coast = read_coastline(folder / "coastline.geojson", grid)
    zones, _ = read_zones(folder / "zones.geojson", grid)
    return attrs | Landmarks(None, *coast, places, CREDIT, zones=zones).to_attrs()


if __name__ == "__main__":
    for name in bundled.NAMES:
        attached = attributes(name)
        with netCDF4.Dataset(bundled.ensemble(name), "a") as ensemble:
            ensemble.setncatts(attached)
