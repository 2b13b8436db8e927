"""EP's state for one output: its sites, its σ, and what they imply at the runs."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError

from emulation.arrays import Array
from emulation.gasp import ep

# The median and log-sd of σ's log-normal prior, for outputs of root mean square about 1.
# The zeros say that no run has been seen yet.
SD_PRIOR = np.array([1.5, 1.5, 0, 0])


@dataclass
class Sites:
    """Pseudo-observations of one output's runs, and its σ. Precision 0 means no site.

    `at_runs` (2, runs) is the latent's posterior mean and sd, once `update` has run.
    """

    precision: Array
    value: Array
    at_runs: Array
    sd: float = 1.0

    @classmethod
    def empty(cls, runs: int) -> Sites:
        """No site yet at any run."""
        return cls(np.zeros(runs), np.zeros(runs), np.zeros((2, runs)))

    def select(self, runs: Array) -> Sites:
        """A copy, for some of the runs."""
        return Sites(self.precision[runs], self.value[runs], np.zeros((2, len(runs))), self.sd)

    def update(
        self,
        covariance: Array,
        y: Array,
        role: Array,
        *,
        margin: float,
        tolerance: float = 0.02,
        sd_prior: Array = SD_PRIOR,
    ) -> float:
        """Run EP from the present sites. Returns the log marginal likelihood.

        Sites are added until every other censored run is `margin` sd below its bound.
        """
        sd, evidence = ep.condition(
            covariance, y, role, self.precision, self.value, self.sd,
            sd_prior, margin, tolerance, self.at_runs,
        )  # fmt: skip
        if not np.isfinite(sd):
            raise LinAlgError("The runs' covariance is not positive definite.")
        self.sd = sd
        return evidence

    def observations(self, y: Array, role: Array) -> tuple[Array, Array, Array]:
        """The equivalent regression: which runs take part, their values and their extra noise."""
        runs = np.flatnonzero((role == ep.EXACT) | (self.precision > 0))
        exact = role[runs] == ep.EXACT
        noise = 1 / np.where(exact, np.inf, self.precision[runs])
        return runs, np.where(exact, y[runs], self.value[runs]), noise


def uncensored_sd(runs: int, squares: Array) -> Array:
    """The best σ of plain regressions on `runs` values, given each one's yᵀK⁻¹y."""
    return 1 / np.array([ep.best_scale(1.0, runs, square, 0.0, SD_PRIOR) for square in squares])


def wet_scale(y: Array) -> float:
    """The root mean square of the positive values: the unit in which the priors are set."""
    wet = y[y > 0]
    return float(np.sqrt(np.mean(wet**2))) if len(wet) else 1.0
