"""The compiled inner loop of every map: a weighted sum of Φ((μ − t)/s) over a scenario's points.

Cells lie along the last axis, `LANES` at a time, so that every step runs across them in SIMD.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import log_ndtr

from emulation.arrays import Array

LANES = 64
MEAN, SD, EMULATOR_SD = 0, 1, 2

_fast: Any = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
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


@njit(inline="always", fastmath=True)
def _blend(
    nodes: Array, rows: int, index: Array, weight: Array, v: int, out: Array, at: int
) -> None:
    """Interpolate one plane, which starts at row `rows`, to volume point v."""
    a, b, c, d = rows + index[v, 0], rows + index[v, 1], rows + index[v, 2], rows + index[v, 3]
    wa, wb, wc, wd = weight[v, 0], weight[v, 1], weight[v, 2], weight[v, 3]
    for i in range(nodes.shape[1]):
        out[at, i] = (
            wa * np.float32(nodes[a, i]) + wb * np.float32(nodes[b, i])
            + wc * np.float32(nodes[c, i]) + wd * np.float32(nodes[d, i])
        )  # fmt: skip


@njit(inline="always", fastmath=True)
def _around(row: Array, at: int, starts: tuple, weights: tuple, lane: np.uintp) -> np.float32:
    """Interpolate one plane's row to a direction point."""
    (a, b, c, d), (wa, wb, wc, wd) = starts, weights
    return (
        wa * row[at, a + lane]
        + wb * row[at, b + lane]
        + wc * row[at, c + lane]
        + wd * row[at, d + lane]
    )


def _prefetch_code(_: Any, address: Any) -> Any:
    """Ask for a cache line without waiting for it. Any address is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], pointer), word(0), word(2), word(1)])

    return types.void(types.int64), generate


_prefetch: Any = intrinsic(_prefetch_code)


@njit(inline="always")
def _aligned(size: int) -> Array:
    """On a cache line. Otherwise every 64-byte load straddles two, at twice the cost."""
    block = np.empty(size + 16, np.float32)
    skip = (64 - np.int64(block.ctypes.data) % 64) // 4
    return block[skip : skip + size]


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
    tiles, layers, _, volumes, width = nodes.shape
    # No slices below: each would count a reference that the threads contend for.
    rows, lanes = nodes.reshape(-1, width), np.uintp(LANES)
    row, z = _aligned(3 * width).reshape(3, width), _aligned(len(direction_mass) * LANES)
    origin = np.int64(nodes.ctypes.data)
    ratio, bar = _aligned(LANES), _aligned(LANES)
    for tile in range(first, tiles, step):
        for lane in range(LANES):
            ratio[lane] = scale[tile, MEAN, lane] / scale[tile, SD, lane]
        for layer in range(layers):
            for v in range(len(volume_mass)):
                wanted = 0
                for tap in range(4):
                    for lane in range(LANES):
                        t = level[tile, lane] * volume_factor[v]
                        wanted += (t >= 0) & (t < ceiling[tile, layer, volume_index[v, tap], lane])
                if wanted == 0:
                    continue
                for plane in range(3 if shift else 2):
                    start = ((tile * layers + layer) * 3 + plane) * volumes
                    _blend(rows, start, volume_index, volume_weight, v, row, plane)
                # The mean's row becomes μ − t, in steps of the sd's scale.
                for lane in range(LANES):
                    bar[lane] = level[tile, lane] * volume_factor[v] / scale[tile, SD, lane]
                for d in range(width // LANES):
                    for lane in range(LANES):
                        k = np.uintp(d * LANES + lane)
                        row[MEAN, k] = row[MEAN, k] * ratio[lane] - bar[lane]
                if shift:
                    for i in range(width):
                        row[MEAN, i] += shift * row[EMULATOR_SD, i]
                coming = (tile * layers + layer) * 3 * volumes + np.int64(volume_index[v, 3]) + 1
                for d in range(len(direction_mass)):
                    # The next volume's coefficients arrive from memory while this one is computed.
                    for plane in MEAN, SD:
                        address = origin + 2 * ((coming + plane * volumes) * width + d * LANES)
                        _prefetch(address)
                        _prefetch(address + 64)
                    at, by = direction_index, direction_weight
                    starts = at[d, 0] * lanes, at[d, 1] * lanes, at[d, 2] * lanes, at[d, 3] * lanes
                    weights = by[d, 0], by[d, 1], by[d, 2], by[d, 3]
                    for lane in range(LANES):
                        sd = max(_around(row, SD, starts, weights, np.uintp(lane)), _ONE)
                        z[np.uintp(d * LANES + lane)] = (
                            _around(row, MEAN, starts, weights, np.uintp(lane)) / sd
                        )
                for i in range(len(z)):  # One long loop hides the polynomial's latency.
                    z[i] = normal_cdf(z[i])
                bar[:] = 0
                for d in range(len(direction_mass)):
                    mass = direction_mass[d]
                    for lane in range(LANES):
                        bar[lane] += mass * z[np.uintp(d * LANES + lane)]
                mass = layer_mass[layer] * volume_mass[v]
                for lane in range(LANES):
                    out[tile, lane] += mass * bar[lane]
