"""The hazard products that a Fit gives for a Scenario."""

from emulation.hazard.causes import disaggregation, threshold_volume
from emulation.hazard.entering import reach, zones
from emulation.hazard.maps import change, comparison, confidence, height, probability, single_flow
from emulation.hazard.sites import contributions, hazard_curve, over_time, places

__all__ = [
    "change",
    "comparison",
    "confidence",
    "contributions",
    "disaggregation",
    "hazard_curve",
    "height",
    "over_time",
    "places",
    "probability",
    "reach",
    "single_flow",
    "threshold_volume",
    "zones",
]
