"""GeoTIFF."""

import numpy as np
import rasterio
import xarray as xr

from emulation.ensemble.geometry import Grid


def geotiff(data: xr.Dataset, grid: Grid) -> bytes:
    """A band for each map, `probability` first and `status` last, with the provenance as tags."""
    names = [name for name, layer in data.items() if "x" in layer.dims]
    bands: dict[str, xr.DataArray] = {}
    for name in sorted(names, key=lambda name: {"probability": 0, "status": 2}.get(str(name), 1)):
        if data[name].ndim > 2:
            along = data[name].dims[0]
            bands |= {f"{name} {layer[along].item()}": layer for layer in data[name]}
        else:
            bands[str(name)] = data[name]
    height, width = grid.shape
    (west, _, _, north) = grid.bounds
    dx, dy = grid.step
    with rasterio.MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            width=width,
            height=height,
            count=len(bands),
            dtype="float32",
            nodata=np.nan,
            crs=grid.crs,
            transform=rasterio.Affine(dx, 0, west, 0, -dy, north),
            compress="deflate",
        ) as raster:
            raster.update_tags(
                **{key: value for key, value in data.attrs.items() if key != "Conventions"}
            )
            for band, (name, layer) in enumerate(bands.items(), 1):
                raster.write(layer.to_numpy()[::-1].astype(np.float32), band)
                raster.set_band_description(band, name)
                raster.update_tags(
                    band, **{k: v for k, v in layer.attrs.items() if k != "grid_mapping"}
                )
        return bytes(memory.read())
