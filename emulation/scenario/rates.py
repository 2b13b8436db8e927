"""How often flows happen, and the one rule that carries a rate to other flows."""

from typing import Annotated

from pydantic import Field

from emulation.scenario.distributions import LogUniform, Pareto, Uniform
from emulation.scenario.estimates import Maybe, times
from emulation.scenario.kinds import Distribution
from emulation.scenario.section import Positive, Section

Rate = Maybe[Annotated[Positive, Field(le=1e15)]]


def share_of(theirs: Distribution | None, ours: Distribution | None) -> float:
    """The share of their flows that ours are; 0 if ours are not known to be some of theirs."""
    if ours == theirs:
        return 1.0
    ranged = Pareto | LogUniform | Uniform
    if not (isinstance(theirs, ranged) and isinstance(ours, ranged) and ours.kind == theirs.kind):
        return 0.0
    if ours.minimum is None or theirs.minimum is None or ours.minimum < theirs.minimum:
        return 0.0
    top = ours.maximum or 1e30
    # A Pareto's rate is that of all flows over its minimum, whatever its shape or cap.
    if not isinstance(ours, Pareto) and top > (theirs.maximum or top):
        return 0.0
    return float(theirs.cdf(top) - theirs.cdf(ours.minimum))


class GivenRate(Section):
    """A rate, and the volumes that it was given for: the ensemble's default ones, if None."""

    flows_per_year: Rate
    volume: Distribution | None = None

    def of(self, volume: Distribution | None) -> float | None:
        """The rate of other flows, if they are some of these."""
        return times(self.flows_per_year, share_of(self.volume, volume)) or None


class Time(Section):
    """`flows_per_year` is the rate of the flows that the scenario describes.

    `given` remembers a rate that was given for other volumes, so that no default takes its place.
    """

    years: Maybe[Annotated[Positive, Field(le=1e15)]] | None = None
    flows_per_year: Rate | None = None
    note: Annotated[str, Field(max_length=200)] | None = None
    given: GivenRate | None = None

    def as_given(self, volume: Distribution | None) -> GivenRate | None:
        """Where its rate comes from, if it now stands beside `volume`."""
        rate = self.flows_per_year
        if rate is None or (self.given and self.given.of(volume) == rate):
            return self.given
        return GivenRate(flows_per_year=rate, volume=volume)

    def carrying(self, given: GivenRate, volume: Distribution | None) -> Time:
        """With a given rate carried to the flows of `volume`."""
        remembered = None if given.volume == volume else given
        return self.model_copy(update={"flows_per_year": given.of(volume), "given": remembered})
