"""Integrating friction and further inputs out of the emulator, at nodes of volume and direction.

A narrow input is linked: the latent keeps its exact mean and variance over that input, and is
taken to be normal. That is wrong where the latent bends, so an input is first cut into narrow
slices. Each combination of slices is a *layer*, and probabilities are averaged over layers.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, FRICTION, VOLUME, Input
from emulation.grid.blocks import CellFits, Patch
from emulation.hazard.distributions import Linked

MAX_LAYERS = 32
# The widest slice, as a share of the design's range. Flows depend on friction most.
_FRICTION_SLICE, _OTHER_SLICE = 0.135, 0.34
_LEVELS = (np.arange(512) + 0.5) / 512


@dataclass(frozen=True)
class Slice:
    """Part of an input's distribution at each volume node, on the unit scale.

    Its three-point Gauss rule (`nodes` and `weights`, each (3, volumes)) has the same first five
    moments, and stands in for the closed-form link, which would cost a matrix product a node.
    """

    mass: float
    mean: Array
    nodes: Array
    weights: Array

    @classmethod
    def of(cls, mass: float, unit: Array) -> "Slice":
        """From equally likely values (levels, volumes)."""
        mean, sd = unit.mean(axis=0), unit.std(axis=0)
        z = (unit - mean) / np.maximum(sd, 1e-9)
        # Golub and Welsch: the nodes are the eigenvalues of the orthogonal polynomials' recurrence.
        skew = (z**3).mean(axis=0)
        quadratic = z * z - skew * z - 1
        norm = (quadratic**2).mean(axis=0)
        jacobi = np.zeros((len(mean), 3, 3))
        jacobi[:, 1, 0], jacobi[:, 1, 1], jacobi[:, 2, 1] = 1, skew, np.sqrt(norm)
        jacobi[:, 2, 2] = (z * quadratic**2).mean(axis=0) / np.maximum(norm, 1e-9)
        roots, vectors = np.linalg.eigh(jacobi)
        return cls(mass, mean, mean + sd * roots.T, vectors[:, 0].T ** 2)


Layer = dict[str, Slice]


def layer_mass(layer: Layer) -> float:
    return math.prod(each.mass for each in layer.values())


def plan(
    inputs: Mapping[str, Input], linked: Mapping[str, Linked], volume_nodes: Array
) -> list[Layer]:
    volume = inputs[VOLUME].from_unit(volume_nodes)

    def quantiles(name: str, start: float, stop: float) -> Array:
        p = (start + (stop - start) * _LEVELS)[:, None]
        unit = inputs[name].to_unit(linked[name].ppf(p, volume)).clip(0, 1)
        return np.broadcast_to(unit, (len(p), len(volume)))

    widest, counts = {}, {}
    for name in linked:
        unit = quantiles(name, 0, 1)
        widest[name] = unit[:, unit.std(axis=0).argmax()]
        width = _FRICTION_SLICE if name == FRICTION else _OTHER_SLICE
        counts[name] = max(math.ceil(min(12**0.5 * widest[name].std(), 1) / width), 1)
    # Even a volume relation's scatter bends the latent too much for one normal.
    if FRICTION in counts and widest[FRICTION].std() > 0.01:
        counts[FRICTION] = max(counts[FRICTION], 2)
    while math.prod(counts.values()) > MAX_LAYERS:
        counts[max((name for name in counts if name != FRICTION), key=counts.__getitem__)] -= 1

    slices = []
    for name, unit in widest.items():
        # Slices of equal width, not of equal mass, so that none is wide.
        ends = np.clip(unit.mean() + np.array([-2.5, 2.5]) * unit.std(), unit[0], unit[-1])
        cuts = np.linspace(ends[0], ends[1], counts[name] + 1)[1:-1]
        edges = np.unique([0, *np.searchsorted(unit, cuts) / len(unit), 1])
        slices.append(
            [Slice.of(b - a, quantiles(name, a, b)) for a, b in itertools.pairwise(edges)]
        )
    return [dict(zip(linked, choice, strict=True)) for choice in itertools.product(*slices)]


def link_layers(
    patch: Patch,
    fits: CellFits,
    names: list[str],
    layers: list[Layer],
    volume: Array,
    direction: Array,
    sparse: tuple[Array, Array] | None = None,
) -> Array:
    """(cells, layers, 3, volumes, directions): the latent mean, its sd, and the emulator's own sd.

    The last leaves out the spread due to the linked inputs. It is the costly part, so it can be
    found at `sparse` directions: their values, and the matrix that interpolates from them.
    """
    # Axes: layers, points of the rule, volumes, directions.
    centre = {VOLUME: volume.reshape(1, 1, -1, 1), DIRECTION: direction.reshape(1, 1, 1, -1)}
    centre |= {n: np.array([x[n].mean for x in layers])[:, None, :, None] for n in layers[0]}
    random = [n for n in layers[0] if any(np.ptp(x[n].nodes, axis=0).max() > 1e-9 for x in layers)]
    # Within a slice the inputs' effects all but add, so each is varied with the others held.
    varied = [centre | {n: np.array([x[n].nodes for x in layers])[..., None]} for n in random]
    few, spread = sparse or (direction, np.eye(len(direction)))
    points = centre | {DIRECTION: few.reshape(1, 1, 1, -1)}, centre, *varied
    _, variance, middle, *means = patch.latent(fits, *([at[n] for n in names] for at in points))
    variance = np.exp(np.log(variance) @ spread.T)
    mean, total = middle.copy(), variance.copy()
    for name, each in zip(random, means, strict=True):
        weights = np.array([x[name].weights for x in layers])[..., None]
        average = (each * weights).sum(axis=2, keepdims=True)
        mean += average - middle
        total += ((each - average) ** 2 * weights).sum(axis=2, keepdims=True)
    return np.concatenate([mean, np.sqrt(total), np.sqrt(variance)], axis=2)
