"""The compiled inner loops of every map: a weighted sum of Φ((μ − t)/s) over predicted events.

A *row* is one event at one tile of cells, so that every step runs across the tile in SIMD.
"""

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import log_ndtr

from emulation.arrays import Array
from emulation.compiled import compiling
from emulation.grid.cells import SURELY_DRY, TILE

# A latent whose mean is this many sd below a level is taken not to pass it: 1 in 10⁶.
SURELY = np.float32(4.75)
# A confidence bound raises the mean, so a row is kept unless it is drier still.
_KEPT = np.float32(SURELY_DRY)
# What a row holds of each cell, and what is known of the row as a whole.
SCORE, SHARPNESS, CEILING = 0, 1, 2

_fast = compiling(fastmath=True)
_REACH = np.float32(7)
_ZERO, _ONE, _STEPS = np.float32(0), np.float32(1), np.float32(32000)
# Far enough below zero to stay dry under the shift of a confidence bound.
_LEAST_SCORE = np.float32(-10)


def _tail_polynomial() -> Array:
    """Φ(−a) ≈ q(a)¹⁶ to 0.2% *relative*, with no exponential to stop SIMD."""
    fitted = Chebyshev.interpolate(lambda a: np.exp(log_ndtr(-a) / 16), 6, domain=[0, _REACH])
    coefficients = fitted.convert(kind=Polynomial).coef
    coefficients[0] = 0.5 ** (1 / 16) - 1e-7  # So that Φ does not step down at zero.
    return coefficients.astype(np.float32)


_Q0, _Q1, _Q2, _Q3, _Q4, _Q5, _Q6 = _tail_polynomial()


@njit(inline="always", fastmath=True)
def normal_cdf(z: np.float32) -> np.float32:
    """Φ, in single precision."""
    a = min(abs(z), _REACH)
    b = a * a
    q = (_Q0 + a * _Q1) + b * (_Q2 + a * _Q3) + b * b * (_Q4 + a * _Q5 + b * _Q6)
    q *= q
    q *= q
    q *= q
    q *= q
    return _ONE - q if z > _ZERO else q


@_fast
def score(
    both: Array, unexplained: Array, amplitude: Array, variance: Array
) -> tuple[Array, Array]:
    """Turn `Terms.tiled` into μ/s and 1/s in place.

    Returns each row's ceiling (tiles, events), the level that none of its cells would pass; and
    whether the row is worth keeping.
    """
    events, _, tiles, _ = both.shape
    ceiling = np.empty((tiles, events), np.float32)
    kept = np.empty((tiles, events), np.bool_)
    top = np.empty(TILE, np.float32)
    for event in range(events):
        left = unexplained[event]
        size = amplitude[event]
        for tile in range(tiles):
            for lane in range(TILE):
                mean, borrowed = both[event, 0, tile, lane], both[event, 1, tile, lane]
                sd = np.sqrt(variance[tile, lane] * left + borrowed * borrowed)
                top[lane] = mean + SURELY * sd
                inverse = _ONE / sd
                both[event, SCORE, tile, lane] = max(mean * inverse, _LEAST_SCORE)
                both[event, SHARPNESS, tile, lane] = inverse
            highest = top[0]
            wettest = _LEAST_SCORE
            for lane in range(TILE):
                highest = max(highest, top[lane])
                wettest = max(wettest, both[event, SCORE, tile, lane])
            ceiling[tile, event] = size * highest
            kept[tile, event] = wettest > -_KEPT
    return ceiling, kept


@_fast
def pack(
    scored: Array, amplitude: Array, tile_of: Array, event_of: Array, cells: Array, rows: Array
) -> None:
    """Copy the chosen rows to 16-bit `cells` (rows, 2, TILE), in steps that `rows` receives."""
    for row in range(len(tile_of)):
        tile = tile_of[row]
        event = event_of[row]
        for plane in range(2):
            largest = np.float32(1e-30)
            for lane in range(TILE):
                largest = max(largest, abs(scored[event, plane, tile, lane]))
            steps = _STEPS / largest
            for lane in range(TILE):
                value = np.rint(scored[event, plane, tile, lane] * steps)
                cells[row, plane, lane] = np.int16(np.int32(value))
            rows[row, plane] = _ONE / steps
        rows[row, SHARPNESS] /= amplitude[event]


@njit(inline="always", fastmath=True)
def _passing(
    rows: Array, cells: Array, row: np.uintp, lane: int, level: np.float32, shift: np.float32
) -> np.float32:
    z = rows[row, SCORE] * np.float32(cells[row, SCORE, lane]) + shift
    return normal_cdf(z - level * rows[row, SHARPNESS] * np.float32(cells[row, SHARPNESS, lane]))


@njit(inline="always", fastmath=True)
def _rows_to_sum(
    first_row: Array, rows: Array, tile: int, level: Array, shift: np.float32
) -> tuple[int, int]:
    """A tile's rows come in falling order of their ceiling, so those under every level end it."""
    start, stop = first_row[tile], first_row[tile + 1]
    if shift > 0:
        return start, stop
    lowest = level.min()
    end = start
    while end < stop:
        middle = (end + stop) // 2
        if rows[middle, CEILING] >= lowest:
            end = middle + 1
        else:
            stop = middle
    return start, end


@_fast
def integrate(
    first_row: Array, event_of: Array, rows: Array, cells: Array,
    weights: Array, tiles: Array, levels: Array, shift: np.float32, out: Array,
) -> None:  # fmt: skip
    """Add Σ weight·P(latent > level) to `out` (tiles, TILE, 1), for `weights` (events, 1).

    `levels` are (tiles, TILE). The mean is moved by `shift` sd.
    """
    total, level = np.empty(TILE, np.float32), np.empty(TILE, np.float32)
    for at in range(len(tiles)):
        for lane in range(TILE):
            total[lane] = 0
            level[lane] = levels[at, lane]
        start, stop = _rows_to_sum(first_row, rows, tiles[at], level, shift)
        for row in range(start, stop):
            r = np.uintp(row)
            weight = weights[event_of[r], 0]
            if weight == 0:
                continue
            for lane in range(TILE):
                total[lane] += weight * _passing(rows, cells, r, lane, level[lane], shift)
        for lane in range(TILE):
            out[at, lane, 0] += total[lane]


@_fast
def integrate_many(
    first_row: Array, event_of: Array, rows: Array, cells: Array,
    weights: Array, tiles: Array, levels: Array, shift: np.float32, out: Array,
) -> None:  # fmt: skip
    """The same for any number of columns of weights, by a matrix product for each tile."""
    chances, level = np.empty((len(weights), TILE), np.float32), np.empty(TILE, np.float32)
    own, total = np.empty_like(weights), np.empty_like(out[0])
    for at in range(len(tiles)):
        for lane in range(TILE):
            level[lane] = levels[at, lane]
        start, stop = _rows_to_sum(first_row, rows, tiles[at], level, shift)
        for row in range(start, stop):
            r, i = np.uintp(row), np.uintp(row - start)
            for lane in range(TILE):
                chances[i, lane] = _passing(rows, cells, r, lane, level[lane], shift)
            event = np.uintp(event_of[r])
            for column in range(weights.shape[1]):
                own[i, column] = weights[event, column]
        if stop > start:
            np.dot(chances[: stop - start].T, own[: stop - start], total)
            for lane in range(TILE):
                for column in range(weights.shape[1]):
                    out[at, lane, column] += total[lane, column]
