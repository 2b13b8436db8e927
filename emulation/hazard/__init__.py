"""The hazard products that a Fit gives for a Scenario."""

from emulation.hazard.causes import disaggregation, threshold_volume
from emulation.hazard.contrasts import change, comparison
from emulation.hazard.deposits import fitting_flows, hindcast
from emulation.hazard.entering import reach, zones
from emulation.hazard.indices import sensitivity
from emulation.hazard.maps import confidence, height, probability
from emulation.hazard.one_flow import single_flow
from emulation.hazard.sites import contributions, hazard_curve, over_time, places

__all__ = [
    "change",
    "comparison",
    "confidence",
    "contributions",
    "disaggregation",
    "fitting_flows",
    "hazard_curve",
    "height",
    "hindcast",
    "over_time",
    "places",
    "probability",
    "reach",
    "sensitivity",
    "single_flow",
    "threshold_volume",
    "zones",
]
