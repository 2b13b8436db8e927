"""A map as a Dataset over (y, x), which is NaN wherever its `status` is not "fitted"."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.grid.fit import Fit
from emulation.grid.methods import METHODS
from emulation.grid.status import STATUS_ATTRS, Status, status_of

# The kinds of layer that hold a chance.
PROBABILITY, RISK = CHANCES = "probability", "risk"
CATEGORY = "category"
# Stands for a chance of zero in a layer that keeps zero itself for another meaning.
NEXT_TO_NONE = 1e-30


def map_layer(values: Array, long_name: str, quantity: str, unit: str = "1") -> xr.Variable:
    """`quantity` tells a reader, or a colour scale, what kind of number this is."""
    attrs = {"long_name": long_name, "units": unit, "quantity": quantity}
    return xr.Variable(("model", "y", "x")[-values.ndim :], values.astype(np.float32), attrs)


def category_layer(values: Array, long_name: str, names: Sequence[str]) -> xr.Variable:
    """Each value is the place of one of some `names`."""
    layer = map_layer(values, long_name, CATEGORY)
    layer.attrs["categories"] = json.dumps(list(names), ensure_ascii=False)
    return layer


def output_layer(fit: Fit, values: Array, long_name: str) -> xr.Variable:
    """Of values in the unit of the ensemble's quantity."""
    quantity = fit.ensemble.quantity
    return map_layer(values, long_name, quantity.name, quantity.unit)


def map_dataset(
    fit: Fit, layers: dict[str, Any], known: Array, attrs: dict[str, Any]
) -> xr.Dataset:
    """`known` is NaN where there is no answer."""
    status = status_of(fit.ensemble, np.isfinite(known))
    flags = xr.Variable(("model", "y", "x")[-status.ndim :], status, STATUS_ATTRS)
    return fit.ensemble.grid.dataset({**layers, "status": flags}, attrs)


def where_counted(chances: Array, method: str) -> Array:
    """NaN where no run was counted, which is not to be safe, nor safer than anything."""
    return (
        chances if METHODS[method].emulates else np.where(chances > NEXT_TO_NONE, chances, np.nan)
    )


def shown(data: xr.Dataset, name: str) -> tuple[Array, Array]:
    """One map's values and status, as a picture or a zonation may show them.

    To count no run is not to be safe, so such a cell is "not fitted".
    """
    values = data.variables[name].to_numpy()
    about = data.variables[name].attrs
    method = data["model"].item() if "model" in data.coords else data.attrs["method"]
    if about["quantity"] in CHANCES:
        values = where_counted(values, method)
    status = data.variables["status"].to_numpy()
    return values, np.where(np.isnan(values) & (status == Status.FITTED), Status.NOT_FITTED, status)
