"""What a catalogue says of future flows, after Bayarri et al. (2009).

Flows over a volume ε are a Poisson process of rate λ, and their volumes a Pareto of shape α. Under
the priors 1/α and 1/√λ, both posteriors are gamma distributions, and they are independent.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, gammaincinv, kolmogi, ndtri

from emulation.arrays import Array
from emulation.ensemble.planning import sobol
from emulation.ensemble.readers import dates
from emulation.errors import FieldError, InputError
from emulation.scenario.catalogue import Catalogue
from emulation.scenario.estimates import Uncertain
from emulation.scenario.model import Scenario
from emulation.words import scientific, to_figures

LEAST_FLOWS = 3
FEW_FLOWS = 10
_CANDIDATES = 60
# Stephens (1974): the distance from a fitted exponential that 10%, 5% and 1% of true ones pass.
_PLAUSIBLE, _REJECTED, _REFUTED = 0.990, 1.094, 1.308
_SIGNIFICANT = 0.025  # For each of two tests.
_FLOWS_A_STRETCH = 5
_MOST_STRETCHES = 20
_SECTORS = {200: 24, 40: 12, 0: 8}  # By the least number of bearings.
_PRIOR_FLOWS = 0.25  # In each sector, so that no direction is impossible.


def _gamma(shape: float, rate: float) -> Uncertain:
    quantiles = gammaincinv(shape, [0.05, 0.5, 0.95]) / rate
    return Uncertain(*(to_figures(each, 4) for each in quantiles))


def _distance(uniform: Array) -> float:
    """The Kolmogorov–Smirnov distance of values that should be even from 0 to 1."""
    steps = np.linspace(0, 1, len(uniform) + 1)
    ordered = np.sort(uniform)
    return float(max((steps[1:] - ordered).max(), (ordered - steps[:-1]).max()))


def _misfit(volumes: Array, least: float) -> float:
    """Of a Pareto to the volumes from `least` up, on a scale that their number does not alter."""
    excess = np.log(volumes[volumes >= least] / least)
    count = len(excess)
    distance = _distance(-np.expm1(-excess / max(excess.mean(), 1e-300)))
    return (distance - 0.2 / count) * (count**0.5 + 0.26 + 0.5 / count**0.5)


def suggested_completeness(volumes: Array) -> float:
    """The least volume, unless that refutes a Pareto. If it does, the least that is plausible.

    Small flows that went unrecorded flatten the tail, so to err low is to err on the safe side.
    """
    usable = np.sort(volumes)[: max(len(volumes) - FEW_FLOWS + 1, 1)]
    candidates = np.unique(np.quantile(usable, np.linspace(0, 1, _CANDIDATES), method="lower"))
    misfits = np.array([_misfit(volumes, least) for least in candidates])
    best = np.argmin(np.maximum(misfits, _PLAUSIBLE)) if misfits[0] > _REFUTED else 0
    return float(candidates[best])


def _read_end(catalogue: Catalogue, text: str, key: str) -> dates.Span:
    try:
        return catalogue.dates.read(text)
    except ValueError as error:
        cause = f"{text[:40]!r} {error}."
        raise FieldError(f"The window's {key}: {cause}", (key,), cause) from error


@dataclass(frozen=True, eq=False)
class Recurrence:
    """The rate and sizes of the flows from `start` to `end`, in years, of `complete` m³ or more.

    `inferred` names those of the three that the flows themselves set.
    """

    catalogue: Catalogue
    start: float
    end: float
    complete: float
    inferred: frozenset[str]

    @classmethod
    def of(
        cls,
        catalogue: Catalogue,
        start: str | None = None,
        end: str | None = None,
        complete: float | None = None,
    ) -> Recurrence:
        """By default, from its first flow to its last, and above the suggested volume."""
        given = {"start": start, "end": end, "complete": complete}
        first = _read_end(catalogue, start, "start").start if start else float(catalogue.time[0])
        last = _read_end(catalogue, end, "end").end if end else float(catalogue.time[-1])
        if first >= last:
            raise FieldError(
                "The window must end after it starts. If all the flows have one date, give both.",
                ("end",),
                "it must be after the start.",
            )
        within = catalogue.volume[(catalogue.time >= first) & (catalogue.time <= last)]
        if complete is not None and not 0 < complete < np.inf:
            raise FieldError("The volume must be above zero.", ("complete",), "it must be above 0.")
        least = complete or (suggested_completeness(within) if len(within) else 1.0)
        self = cls(catalogue, first, last, least, frozenset(k for k in given if not given[k]))
        self._check()
        return self

    def _check(self) -> None:
        if self.count < LEAST_FLOWS:
            raise InputError(
                f"{self.catalogue.name} has {self.count} flows in the window and over the volume "
                f"that counts; at least {LEAST_FLOWS} are needed."
            )
        if not 0.01 < self._informative / max(self._excess, 1e-300) < 30:
            raise InputError(
                f"The flows of {self.catalogue.name} that count have too nearly one volume, or "
                "lie too far over the volume that counts, to give a Pareto's shape."
            )

    @cached_property
    def in_window(self) -> Array:
        """Whether each of the catalogue's flows is from `start` to `end`."""
        return (self.catalogue.time >= self.start) & (self.catalogue.time <= self.end)

    @cached_property
    def counted(self) -> Array:
        """Whether each is in the window, and large enough."""
        return self.in_window & (self.catalogue.volume >= self.complete)

    @property
    def count(self) -> int:
        """How many flows are `counted`."""
        return int(self.counted.sum())

    @property
    def years(self) -> float:
        """The window's length."""
        return self.end - self.start

    @property
    def suggested(self) -> float:
        """The volume above which the window's record looks complete."""
        return suggested_completeness(self.catalogue.volume[self.in_window])

    @property
    def _excess(self) -> float:
        return float(np.log(self.catalogue.volume[self.counted] / self.complete).sum())

    @property
    def _informative(self) -> int:
        """The counted flows, less one that set the least volume, as it says nothing of the rest."""
        return self.count - ("complete" in self.inferred)

    @cached_property
    def shape(self) -> Uncertain:
        """α, the Pareto shape of the volumes."""
        return _gamma(self._informative, self._excess)

    @cached_property
    def rate(self) -> Uncertain:
        """λ, in flows a year. Where two flows set the window, n flows are only n − 1 waits."""
        ends = {"start": self.counted[0], "end": self.counted[-1]}
        setting = sum(bool(counts) for end, counts in ends.items() if end in self.inferred)
        return _gamma(self._informative + 0.5 - 0.75 * setting, self.years)

    def rate_over(self, volumes: Array) -> Array:
        """(3, volumes): the 5th, 50th and 95th percentiles of the rate of flows over each."""
        scores = ndtri(sobol(1024, 2, seed=0))
        rate = self.rate.at(scores[:, :1])
        shape = self.shape.at(scores[:, 1:])
        return np.quantile(rate * (self.complete / volumes) ** shape, [0.05, 0.5, 0.95], axis=0)

    @cached_property
    def bearings(self) -> Array:
        """How many counted flows went into each of some sectors, the first of them about north."""
        known = self.catalogue.bearing[self.counted & np.isfinite(self.catalogue.bearing)]
        if not len(known):
            return np.empty(0)
        sectors = next(each for least, each in _SECTORS.items() if len(known) >= least)
        # A bearing on the edge between two sectors, as a compass point may be, is half in each.
        sides = np.add.outer([-1e-6, 1e-6], known * sectors / 360 + 0.5) // 1 % sectors
        return np.bincount(sides.astype(int).ravel(), minlength=sectors) / 2

    @property
    def rose(self) -> list[Uncertain]:
        """A weight for each sector. Gammas, once they are shares of their sum, are a Dirichlet."""
        return [_gamma(seen + _PRIOR_FLOWS, 1) for seen in self.bearings]

    @cached_property
    def pareto_fits(self) -> bool:
        """Whether the counted volumes pass a test of a Pareto, at the 5% level."""
        return _misfit(self.catalogue.volume[self.counted], self.complete) <= _REJECTED

    @property
    def steady_within(self) -> float:
        """How far the count can stray from an even pace before that is taken for drift."""
        root = self.count**0.5
        return float(self.count * kolmogi(_SIGNIFICANT) / (root + 0.12 + 0.11 / root))

    @cached_property
    def is_steady(self) -> bool:
        """Whether the flows neither drift from an even pace nor bunch, at the 5% level."""
        shares = (self.catalogue.time[self.counted] - self.start) / self.years
        drifts = self.count * _distance(shares) > self.steady_within
        stretches = min(max(self.count // _FLOWS_A_STRETCH, 2), _MOST_STRETCHES)
        seen = np.histogram(shares, stretches, (0, 1))[0]
        bunching = chdtrc(stretches - 1, stretches * seen.var() / seen.mean())
        return not drifts and bool(bunching >= _SIGNIFICANT)

    @property
    def window(self) -> str:
        """Its first and last days, in words."""
        return f"{dates.describe(self.start)} to {dates.describe(self.end - 1e-6)}"

    def findings(self) -> list[str]:
        """A sentence on each thing that it estimates."""

        def ranged(number: Uncertain) -> str:
            return f"{number:.3g} (90% range {number.p05:.3g} to {number.p95:.3g})"

        whose = "the suggested" if "complete" in self.inferred else "your"
        said = [
            f"{self.count:,} of {len(self.counted):,} flows count: those from {self.window}, "
            f"of {scientific(self.complete)} m³ or more, which is {whose} volume.",
            f"Pareto shape: {ranged(self.shape)}.",
            f"Rate: {ranged(self.rate)} flows a year.",
        ]
        if known := round(self.bearings.sum()):
            said.append(f"Directions: {known:,} bearings, in {len(self.bearings)} sectors.")
        return said

    def warnings(self) -> list[str]:
        """A sentence on each way in which the scenario may mislead."""
        volume = self.catalogue.volume
        said = []
        if not self.pareto_fits:
            said.append(
                "A Pareto fits these volumes badly, so the chance of large flows may be wrong. "
                "Try a higher volume, or give the large flows as a source of their own."
            )
        if "complete" in self.inferred and (smaller := self.in_window.sum() - self.count):
            said.append(
                f"A Pareto fits badly below {scientific(self.complete)} m³, as it does where flows "
                f"go unrecorded. Maps will lack the {smaller:,} smaller flows, and their like."
            )
        if not self.is_steady:
            said.append(
                "A steady rate fits these dates badly: the flows bunch or drift, so the rate's "
                "range is too narrow. Try a window of one phase, and weigh phases as alternatives."
            )
        if self.count < FEW_FLOWS:
            said.append(f"With under {FEW_FLOWS} flows, a bad fit cannot be told from a good one.")
        if volume.max() > volume[self.counted].max():
            said.append("The window leaves out a flow larger than any within it.")
        return said

    def scenario(self) -> Scenario:
        """Its volumes, rate and any directions. The rate's note takes a bad fit to each map."""
        faults = {"a Pareto": not self.pareto_fits, "a steady rate": not self.is_steady}
        bad = "".join(f"; {model} fits badly" for model, fails in faults.items() if fails)
        note = f"from {self.count:,} flows, {self.window}{bad}"
        return Scenario().replace(
            volume={"kind": "pareto", "minimum": self.complete, "shape": self.shape},
            direction={"kind": "rose", "weights": self.rose} if len(self.bearings) else None,
            time={"flows_per_year": self.rate, "note": note},
        )
