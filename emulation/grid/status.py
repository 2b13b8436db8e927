"""Why a cell has a value, or has none."""

from enum import IntEnum

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble


class Status(IntEnum):
    """None of the last three is a low probability."""

    FITTED = 0
    NO_RUN_REACHED = 1
    NOT_FITTED = 2
    NO_DATA = 3

    @property
    def label(self) -> str:
        """As legends and tables say it."""
        return ("fitted", "no run reached here", "not fitted", "no data")[self]


STATUS_ATTRS = {
    "long_name": "why a cell has a value, or has none",
    "flag_values": np.array(list(Status), np.int8),
    "flag_meanings": " ".join(status.name.lower() for status in Status),
}


def status_of(ensemble: Ensemble, fitted: Array) -> Array:
    """(y, x), given the cells that have a value.

    A cell that is dry wherever it has data counts as no data: a missing run may have reached it.
    """
    status = np.where(ensemble.incomplete, np.int8(Status.NO_DATA), np.int8(Status.NO_RUN_REACHED))
    status[ensemble.wet_runs > 0] = Status.NOT_FITTED
    return np.where(fitted, np.int8(Status.FITTED), status)
