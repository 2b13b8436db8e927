"""From hazard to decisions: who is at risk, how much could be lost, and classes of ground."""

from emulation.risk.exposure import Exposure
from emulation.risk.loss import individual, losses
from emulation.risk.society import societal
from emulation.risk.vulnerability import Vulnerability
from emulation.risk.zoning import Classes, zonation
lazy from emulation.risk.exposure_file import read_exposure

__all__ = [
    "Classes",
    "Exposure",
    "Vulnerability",
    "individual",
    "losses",
    "read_exposure",
    "societal",
    "zonation",
]
