"""Compiled Gaussian regression for the cells of a block, which share their kernel matrices."""

import numpy as np

from emulation.arrays import Array
from emulation.gasp.lapack import (
    compiled,
    gather_lower,
    invert_cholesky,
    multiply_lower,
    solve,
)


@compiled
def regress(covariance: Array, values: Array, noise: Array, cross: Array) -> tuple[Array, Array]:
    """Each cell's weights on the runs (cells, runs), and variance explained (cells, points).

    `values` and `noise` are (cells, runs), with infinite noise on a run that takes no part.
    `cross` (runs, points) is single precision, which halves the cost of the largest product.
    A cell whose matrix cannot be factorised gets NaN.
    """
    cells, runs = values.shape
    points = cross.shape[1]
    weights, explained = np.zeros((cells, runs)), np.zeros((cells, points))
    index, chosen = np.empty(runs, np.int64), np.empty(runs)
    work = np.empty((runs, points), np.float32)
    factor, valid = np.empty((0, 0)), True
    for cell in range(cells):
        n, same = 0, cell > 0
        for run in range(runs):
            same = same and noise[cell, run] == noise[cell - 1, run]
            if noise[cell, run] < np.inf:
                index[n], chosen[n] = run, values[cell, run]
                n += 1
        if same:  # Where zeros are data, a whole block has one factor.
            for p in range(points):
                explained[cell, p] = explained[cell - 1, p]
        else:
            factor = gather_lower(covariance, index[:n])
            for a in range(n):
                factor[a, a] += noise[cell, index[a]]
            valid = invert_cholesky(factor)
            single = np.empty((n, n), np.float32)
            for a in range(n):
                for b in range(a + 1):
                    single[a, b] = factor[a, b]
                source, target = cross[index[a]], work[a]
                for p in range(points):
                    target[p] = source[p]
            multiply_lower(single, work[:n])
            total = explained[cell]
            for a in range(n):
                row = work[a]
                for p in range(points):
                    total[p] += row[p] * row[p]
        solved = solve(factor, chosen[:n])
        for a in range(n):
            weights[cell, index[a]] = solved[a] if valid else np.nan
    return weights, explained
