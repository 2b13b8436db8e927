"""An ensemble's parts, from netCDF as Ghaut or any other program writes it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyproj
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import DEPTH, about_input, names_an_id
from emulation.ensemble.geometry import Grid, parse_crs
from emulation.ensemble.inputs import SCALES
from emulation.ensemble.limits import check_size
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers.input_units import (
    FROM_EAST,
    as_bearings,
    in_own_unit,
    stated_convention,
)
from emulation.errors import InputError

# Decoding copies the values, and may double their precision, so it is done in slabs.
_SLAB_VALUES = 2_000_000
_MOST_RUNS_A_CHUNK = 100


def output_variable(data: xr.Dataset) -> xr.DataArray:
    """The variable over (run, y, x), still unread, if its size is within the limits."""
    names = [str(name) for name, each in data.items() if set(each.dims) == {"run", "y", "x"}]
    if not names:
        raise InputError("This is not an ensemble: it has no variable over (run, y, x).")
    if len(names) > 1 and DEPTH not in names:
        raise InputError(f"An ensemble holds one quantity, but this has {' and '.join(names)}.")
    if not {"x", "y"} <= set(data.coords):
        raise InputError("The ensemble has no x and y coordinates.")
    check_size(data.sizes["run"], data.sizes["y"] * data.sizes["x"])
    return data[DEPTH if DEPTH in names else names[0]]


def _crs(data: xr.Dataset, variable: xr.DataArray) -> pyproj.CRS | None:
    named = (variable.encoding | variable.attrs).get("grid_mapping", "")
    for name in named.partition(":")[0], "spatial_ref", "crs":
        attrs = data[name].attrs if name in data.variables else {}
        if text := attrs.get("crs_wkt") or attrs.get("spatial_ref") or attrs.get("epsg_code"):
            return parse_crs(str(text))
        if "grid_mapping_name" in attrs:
            return parse_crs(dict(attrs))
    return None


def read_grid(data: xr.Dataset, variable: xr.DataArray) -> Grid:
    """The output variable's grid, in metres and rising."""

    def axis(name: str) -> Array:
        values = np.sort(data[name].to_numpy().astype(float))
        return units.converted(values, data[name].attrs.get("units", ""), "m", name)

    return Grid(axis("x"), axis("y"), _crs(data, variable))


def _slabs(variable: xr.DataArray) -> Iterator[slice]:
    """Of runs. Each holds whole chunks of the file, so that none is unpacked twice."""
    unchunked = 1 if variable.dims[0] == "run" else variable.sizes["run"]  # Runs stored together.
    chunk = variable.encoding.get("preferred_chunks", {}).get("run", unchunked)
    chunk = min(chunk, _MOST_RUNS_A_CHUNK)
    cells = variable.sizes["y"] * variable.sizes["x"]
    runs = chunk * max(_SLAB_VALUES // (chunk * cells), 1)
    return (slice(start, start + runs) for start in range(0, variable.sizes["run"], runs))


def read_output(variable: xr.DataArray) -> tuple[Array, Quantity]:
    """(run, y, x) with both axes rising, in the quantity's unit."""
    stated = variable.attrs.get("units", "")
    less_is_worse = str(variable.attrs.get("less_is_worse")).casefold() in ("1", "true", "yes")
    quantity = Quantity.named(str(variable.name), stated, less_is_worse)
    orders = {axis: np.argsort(variable[axis].to_numpy()) for axis in "yx"}
    rising = {axis: order for axis, order in orders.items() if (np.diff(order) != 1).any()}
    # A fill value of zero is how such a file says "dry".
    fill = variable.encoding.get("_FillValue", variable.encoding.get("missing_value"))
    fill_is_dry = fill is not None and not np.any(fill) and not variable.encoding.get("add_offset")
    output = np.empty([variable.sizes[name] for name in ("run", "y", "x")], np.float32)

    def decoded(runs: slice) -> Array:
        slab = variable.variable.isel(run=runs).compute().isel(rising).transpose("run", "y", "x")
        values = (slab.fillna(0) if fill_is_dry else slab).to_numpy()
        return units.converted(values, stated, quantity.unit, quantity.name)

    for runs in _slabs(variable):
        output[runs] = decoded(runs)
    return output, quantity


def read_design(data: xr.Dataset) -> Design:
    """Every numeric variable along `run` is an input, and so is any such coordinate but an id."""
    found = {
        str(name): each
        for name, each in data.variables.items()
        if each.dims == ("run",)
        and each.dtype.kind in "iuf"
        and not (name in data.coords and names_an_id(str(name)))
    }

    def stated(key: str) -> dict[str, Any]:
        return {name: each.attrs[key] for name, each in found.items() if key in each.attrs}

    given = {name: stated_convention(str(unit))[1] for name, unit in stated("units").items()}

    def own(name: str, values: Any) -> Array:
        remedy = f"Give it a units attribute, such as {about_input(name).unit!r}."
        return in_own_unit(name, np.array(values, float), given.get(name, ""), name, remedy)

    values = {name: own(name, each) for name, each in found.items()}
    ranges = {name: own(name, span) for name, span in stated("design_range").items()}
    for name, each in found.items():
        words = " ".join(map(str, each.attrs.values()))
        if about_input(name).compass and stated_convention(words)[0] == FROM_EAST:
            values[name] = as_bearings(values[name])
            if name in ranges:
                ranges[name] = 90 - ranges[name][::-1]
    return Design(
        values,
        {name: (float(low), float(high)) for name, (low, high) in ranges.items()},
        {name: scale for name, scale in stated("design_scale").items() if scale in SCALES},
        {name: about_input(name).unit or units.tidy(unit) for name, unit in given.items()},
        {name: float(own(name, period)) for name, period in stated("period").items()},
    )
