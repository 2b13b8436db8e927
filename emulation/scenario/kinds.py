"""The kinds that a table of a scenario file may have."""

from typing import Annotated

from pydantic import Field

from emulation.scenario import distributions
from emulation.scenario.relation import Relation
from emulation.scenario.vent import NormalVent, VentAreas, VentRaster

Distribution = Annotated[
    distributions.Pareto
    | distributions.Lognormal
    | distributions.LogUniform
    | distributions.Uniform
    | distributions.Gaussian
    | distributions.VonMises
    | distributions.Sector
    | distributions.Rose
    | distributions.Observed
    | distributions.Fixed
    | Relation,
    Field(discriminator="kind"),
]
Vent = Annotated[NormalVent | VentAreas | VentRaster, Field(discriminator="kind")]
