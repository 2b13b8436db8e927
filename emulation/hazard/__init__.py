"""Scenarios, and the hazard products that a Fit gives for them."""

from emulation.hazard.maps import change, comparison, confidence, height, probability, single_flow
from emulation.hazard.sites import disaggregation, hazard_curve, over_time, places, threshold_volume

__all__ = [
    "change",
    "comparison",
    "confidence",
    "disaggregation",
    "hazard_curve",
    "height",
    "over_time",
    "places",
    "probability",
    "single_flow",
    "threshold_volume",
]
