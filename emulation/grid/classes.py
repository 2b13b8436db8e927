"""Sorting cells into classes that respond alike, and so can share a kernel."""

import numpy as np
lazy from scipy.cluster.vq import kmeans2, vq

from emulation.arrays import Array
from emulation.grid.cells import TILE
from emulation.grid.samples import Sampler

MOST_CLASSES = 32
_LEAST_CELLS = 40
_MOST_FACTOR_VALUES = 1e8  # Each class holds a matrix over the runs.
_COMPONENTS = 24
_DRAWS = 4000


def evenly(weights: Array, count: int) -> Array:
    """`count` positions, each drawn in proportion to its weight. They may repeat."""
    cumulative = np.cumsum(weights, dtype=float)
    return np.searchsorted(cumulative, cumulative[-1] * (np.arange(count) + 0.5) / count)


def _alike_together(features: Array) -> Array:
    """An order in which a tile's cells are alike, and so are dry in the same flows.

    The rows are halved again and again along their leading component.
    """
    if len(features) <= TILE:
        return np.arange(len(features))
    centred = features - features.mean(axis=0)
    leading = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    order = np.argsort(centred @ leading, kind="stable")
    halves = np.split(order, [TILE * -(-len(order) // (2 * TILE))])
    return np.concatenate([half[_alike_together(features[half])] for half in halves])


def classify(sampler: Sampler, warp: str, amplitude: Array) -> list[Array]:
    """The positions of each class's cells, by k-means on their responses' leading components.

    Cells with large values count for more in placing the classes, as they do in the errors.
    """

    def shapes(positions: Array) -> Array:
        response = sampler.latent(warp, positions) / amplitude
        return response / np.linalg.norm(response, axis=1, keepdims=True)

    sizes = sampler.each_share(lambda some: np.linalg.norm(sampler.latent(warp, some), axis=1))
    drawn = evenly(np.concatenate(sizes), _DRAWS)
    typical = shapes(np.unique(drawn[::8]))
    components = np.linalg.svd(typical, full_matrices=False)[2][:_COMPONENTS].T
    features = np.vstack(sampler.each_share(lambda some: shapes(some) @ components))
    limits = [
        MOST_CLASSES,
        len(features) // _LEAST_CELLS,
        int(_MOST_FACTOR_VALUES / len(sampler.x) ** 2),
        len(np.unique(features[drawn].round(4), axis=0)),
    ]
    centres = kmeans2(features[drawn], max(min(limits), 1), minit="++", seed=0)[0]
    label = vq(features, centres)[0]
    members = [np.flatnonzero(label == each) for each in np.unique(label)]
    return [positions[_alike_together(features[positions])] for positions in members]
