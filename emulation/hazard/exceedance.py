"""The compiled inner loop of every map: a weighted sum of Φ((μ − t)/s) over a scenario's points.

Cells lie along the last axis, `LANES` at a time, so that every step runs across them in SIMD.
"""

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import log_ndtr

from emulation.arrays import Array

LANES = 64
MEAN, SD, EMULATOR_SD = 0, 1, 2

_fast = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
REACH = np.float32(7)
_ZERO, _ONE = np.float32(0), np.float32(1)


def _tail_polynomial() -> Array:
    """Φ(−a) ≈ q(a)¹⁶ on [0, 7], to 5 figures *relative*, with no exponential to stop SIMD."""
    fitted = Chebyshev.interpolate(lambda a: np.exp(log_ndtr(-a) / 16), 9, domain=[0, REACH])
    coefficients = fitted.convert(kind=Polynomial).coef
    coefficients[0] = 0.5 ** (1 / 16) - 1e-7  # So that Φ does not step down at zero.
    return coefficients.astype(np.float32)


_Q0, _Q1, _Q2, _Q3, _Q4, _Q5, _Q6, _Q7, _Q8, _Q9 = _tail_polynomial()


@njit(inline="always", fastmath=True)
def normal_cdf(z: np.float32) -> np.float32:
    a = min(abs(z), REACH)
    q = _Q5 + a * (_Q6 + a * (_Q7 + a * (_Q8 + a * _Q9)))
    q = _Q0 + a * (_Q1 + a * (_Q2 + a * (_Q3 + a * (_Q4 + a * q))))
    q *= q
    q *= q
    q *= q
    q *= q
    return _ONE - q if z > _ZERO else q


@_fast
def _blend(plane: Array, index: Array, weight: Array, out: Array) -> None:
    a, b, c, d = plane[index[0]], plane[index[1]], plane[index[2]], plane[index[3]]
    wa, wb, wc, wd = weight[0], weight[1], weight[2], weight[3]
    for i in range(len(out)):
        out[i] = (
            wa * np.float32(a[i]) + wb * np.float32(b[i])
            + wc * np.float32(c[i]) + wd * np.float32(d[i])
        )  # fmt: skip


@_fast
def integrate(
    nodes: Array, scale: Array, ceiling: Array, layer_mass: Array, level: Array, shift: np.float32,
    volume_factor: Array, volume_index: Array, volume_weight: Array, volume_mass: Array,
    direction_index: Array, direction_weight: Array, direction_mass: Array,
    first: int, step: int, out: Array,
) -> None:  # fmt: skip
    """Add P(latent > level·volume_factor) to `out` (tiles, LANES), for every `step`-th tile.

    `nodes` (tiles, layers, 3, volumes, directions·LANES) are cubic B-spline coefficients, in steps
    of `scale` (tiles, 2, LANES). Each point has the `index` and `weight` of four of them along its
    axis. The mean is moved by `shift` emulator sds. A negative level needs no answer.
    `ceiling` (tiles, layers, volumes, LANES) is the highest μ + REACH·s over all directions: a
    spline never passes its coefficients, so a volume whose level is above it adds nothing.
    """
    width = nodes.shape[4]
    mean, sd, own = (
        np.empty(width, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )
    ratio, bar, total = (
        np.empty(LANES, np.float32),
        np.empty(LANES, np.float32),
        np.empty(LANES, np.float32),
    )
    means, sds, owns = mean.reshape(-1, LANES), sd.reshape(-1, LANES), own.reshape(-1, LANES)
    for tile in range(first, len(nodes), step):
        for lane in range(LANES):
            ratio[lane] = scale[tile, MEAN, lane] / scale[tile, SD, lane]
        for layer in range(nodes.shape[1]):
            planes = nodes[tile, layer]
            for v in range(len(volume_mass)):
                wanted = False
                for tap in range(4):
                    highest = ceiling[tile, layer, volume_index[v, tap]]
                    for lane in range(LANES):
                        t = level[tile, lane] * volume_factor[v]
                        wanted |= (t >= 0) & (t < highest[lane])
                if not wanted:
                    continue
                _blend(planes[MEAN], volume_index[v], volume_weight[v], mean)
                _blend(planes[SD], volume_index[v], volume_weight[v], sd)
                if shift != 0:
                    _blend(planes[EMULATOR_SD], volume_index[v], volume_weight[v], own)
                    for d in range(len(means)):
                        for lane in range(LANES):
                            means[d, lane] += shift * owns[d, lane] / ratio[lane]
                for lane in range(LANES):
                    bar[lane] = level[tile, lane] * volume_factor[v] / scale[tile, MEAN, lane]
                    total[lane] = 0
                for d in range(len(direction_mass)):
                    i, j, k, m = (
                        direction_index[d, 0],
                        direction_index[d, 1],
                        direction_index[d, 2],
                        direction_index[d, 3],
                    )
                    wi, wj, wk, wm = (
                        direction_weight[d, 0],
                        direction_weight[d, 1],
                        direction_weight[d, 2],
                        direction_weight[d, 3],
                    )
                    mass = direction_mass[d]
                    for lane in range(LANES):
                        mu = (
                            wi * means[i, lane]
                            + wj * means[j, lane]
                            + wk * means[k, lane]
                            + wm * means[m, lane]
                        )
                        s = (
                            wi * sds[i, lane]
                            + wj * sds[j, lane]
                            + wk * sds[k, lane]
                            + wm * sds[m, lane]
                        )
                        total[lane] += mass * normal_cdf(
                            (mu - bar[lane]) * ratio[lane] / max(s, _ONE)
                        )
                mass = layer_mass[layer] * volume_mass[v]
                for lane in range(LANES):
                    out[tile, lane] += mass * total[lane]
