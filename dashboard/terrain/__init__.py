"""Shaded relief, from the user's own elevations or from Copernicus."""

from pathlib import Path

from dashboard.terrain import copernicus, relief
from emulation import Ensemble, InputError
from emulation.grid.tasks import Progress


def chosen(
    ensemble: Ensemble, dem: Path | None, fetch: bool, progress: Progress | None = None
) -> relief.Relief | None:
    """A file's; or Copernicus's, if that is asked for; or else any that came with the runs."""
    if dem and fetch:
        raise InputError("Give a file of elevations or ask for terrain to be fetched, not both.")
    return copernicus.fetch(ensemble.grid, progress) if fetch else relief.of(ensemble, dem)
