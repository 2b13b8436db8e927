"""Shaded relief, from the user's own elevations or from Copernicus."""

from pathlib import Path

from dashboard.terrain import copernicus, relief
from emulation import Ensemble, InputError, files
from emulation.grid.tasks import Progress


def relief_for(
    ensemble: Ensemble,
    dem: files.PathLike | None,
    fetch: bool = False,
    progress: Progress | None = None,
) -> relief.Relief | None:
    """A file's; or Copernicus's, if that is asked for; or else any that came with the runs."""
    if dem and fetch:
        raise InputError("Give a file of elevations or ask for terrain to be fetched, not both.")
    if fetch:
        return copernicus.fetch(ensemble.grid, progress)
    return relief.of(ensemble, Path(dem) if dem else None)
