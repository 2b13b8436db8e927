"""Censored Gaussian process emulation of flow simulators, and the hazard products built on it."""

# Lazy, so that to import one small module is not to import NumPy.
lazy from emulation import hazard, risk
lazy from emulation.ensemble.model import Ensemble
lazy from emulation.ensemble.readers.zones import read_deposit, read_zones
lazy from emulation.ensemble.zones import Zone
lazy from emulation.errors import InputError
lazy from emulation.gasp.censored import CensoredGasp
lazy from emulation.gasp.classical import Gasp, LogGasp, TruncatedGasp
lazy from emulation.gasp.distributions import (
    Predictive,
    censored_normal,
    log_normal,
    normal,
    truncated_normal,
)
lazy from emulation.gasp.linking import link
lazy from emulation.gasp.scores import score
lazy from emulation.gasp.suggestions import suggest_points
lazy from emulation.grid.fit import Fit
lazy from emulation.scenario.catalogue import Catalogue
lazy from emulation.scenario.model import Scenario
lazy from emulation.scenario.recurrence import Recurrence

__all__ = [
    "Catalogue",
    "CensoredGasp",
    "Ensemble",
    "Fit",
    "Gasp",
    "InputError",
    "LogGasp",
    "Predictive",
    "Recurrence",
    "Scenario",
    "TruncatedGasp",
    "Zone",
    "censored_normal",
    "hazard",
    "link",
    "log_normal",
    "normal",
    "read_deposit",
    "read_zones",
    "risk",
    "score",
    "suggest_points",
    "truncated_normal",
]
