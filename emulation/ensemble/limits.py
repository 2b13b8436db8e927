"""The largest ensemble that is accepted. Each check is made before the data are read."""

from emulation.errors import InputError

MAX_RUNS = 5000
MAX_CELLS = 4_200_000
MAX_VALUES = 1_000_000_000


def check_cells(cells: int) -> None:
    """Refuse a grid of too many cells."""
    if cells > MAX_CELLS:
        raise InputError(f"The grid has {cells:,} cells; the limit is {MAX_CELLS:,}.")


def check_size(runs: int, cells: int) -> None:
    """Refuse no runs, too many runs, or too many values in all."""
    if not 0 < runs <= MAX_RUNS:
        raise InputError(f"There are {runs:,} runs; expected from 1 to the limit of {MAX_RUNS:,}.")
    if runs * cells > MAX_VALUES:
        raise InputError(
            f"{runs:,} runs of {cells:,} cells pass the limit of {MAX_VALUES:,} values. "
            "Use a coarser or smaller grid."
        )
