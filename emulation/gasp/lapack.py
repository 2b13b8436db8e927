"""SciPy's BLAS and LAPACK for compiled code, in place and without the GIL.

Arrays are C-ordered, so a lower triangle here is Fortran's upper one. The routines are bound by
symbol name because numba cannot cache a function that holds a ctypes pointer.
"""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from emulation.arrays import Array
from emulation.compiled import compiling

# Reassociation lets loops vectorise; NaN and infinity keep their meaning, so failures show.
compiled = compiling(fastmath={"reassoc", "contract"})


def _bind(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    binding.add_symbol(f"ghaut_{name}", address)
    return types.ExternalFunction(f"ghaut_{name}", types.void(*[types.uintp] * arguments))


_dpotrf = _bind("lapack", "dpotrf", 5)
_dtrtri = _bind("lapack", "dtrtri", 6)
_dlauum = _bind("lapack", "dlauum", 5)
_dtrmm = _bind("blas", "dtrmm", 11)
_strmm = _bind("blas", "strmm", 11)
_dsyrk = _bind("blas", "dsyrk", 10)

# Fortran takes every argument by address. Constants are frozen into the compiled code, so their
# addresses outlive each call.
_LETTERS = np.frombuffer(b"UNR", np.uint8).copy()
_U, _N, _R = (np.uintp(i) for i in range(3))
_ONE = np.ones(1)
_MINUS_ONE = -np.ones(1)
_ONE_SINGLE = np.ones(1, np.float32)
_SECOND = np.uintp(4)  # In bytes, from the first of `_sizes` to the second.


@compiled
def _sizes(first: int, second: int) -> Array:
    sizes = np.empty(2, np.int32)
    sizes[0], sizes[1] = first, second
    return sizes


@compiled
def invert_cholesky(a: Array) -> bool:
    """Replace the lower triangle of a = LLᵀ by L⁻¹. False if a is not positive definite."""
    if len(a) == 0:
        return True
    sizes = _sizes(len(a), 0)
    n = sizes.ctypes.data
    letter = _LETTERS.ctypes.data
    _dpotrf(letter + _U, n, a.ctypes.data, n, n + _SECOND)
    if sizes[1] == 0:
        _dtrtri(letter + _U, letter + _N, n, a.ctypes.data, n, n + _SECOND)
    return sizes[1] == 0


@compiled
def multiply_lower(lower: Array, b: Array) -> int:
    """b ← lower · b, in single or double precision as the arrays are. Returns the rows of b."""
    sizes = _sizes(b.shape[1], b.shape[0])
    m = sizes.ctypes.data
    letter = _LETTERS.ctypes.data
    n = m + _SECOND
    side = letter + _R
    upper = letter + _U
    plain = letter + _N
    left, right = lower.ctypes.data, b.ctypes.data
    if b.size and b.itemsize == 4:
        _strmm(side, upper, plain, plain, m, n, _ONE_SINGLE.ctypes.data, left, n, right, m)
    elif b.size:
        _dtrmm(side, upper, plain, plain, m, n, _ONE.ctypes.data, left, n, right, m)
    return sizes[1]  # Reading `sizes` last keeps it alive while BLAS holds its address.


@compiled
def subtract_gram(c: Array, v: Array) -> int:
    """c ← c − vᵀv, on the lower triangle. Returns the rows of v."""
    sizes = _sizes(v.shape[1], v.shape[0])
    n = sizes.ctypes.data
    letter = _LETTERS.ctypes.data
    minus, one = _MINUS_ONE.ctypes.data, _ONE.ctypes.data
    if v.size:
        k = n + _SECOND
        source = v.ctypes.data
        target = c.ctypes.data
        _dsyrk(letter + _U, letter + _N, n, k, minus, source, n, one, target, n)
    return sizes[1]


@compiled
def gather_lower(a: Array, index: Array) -> Array:
    """The lower triangle of a[index][:, index] for a rising index; the upper one is not set."""
    out = np.empty((len(index), len(index)))
    for i in range(len(index)):
        row = a[index[i]]
        for j in range(i + 1):
            out[i, j] = row[np.uintp(index[j])]
    return out


@compiled
def lower_times(lower: Array, vector: Array) -> Array:
    """lower · vector."""
    out = np.empty(len(vector))
    for i in range(len(vector)):
        total = 0.0
        for j in range(i + 1):
            total += lower[i, j] * vector[j]
        out[i] = total
    return out


@compiled
def invert(a: Array) -> tuple[Array, float]:
    """a⁻¹, in a's place, and log|a|, which is NaN unless a is positive definite."""
    log_determinant = 0.0 if invert_cholesky(a) else np.nan
    for i in range(len(a)):
        log_determinant -= 2 * np.log(a[i, i])
    sizes = _sizes(len(a), 0)
    n = sizes.ctypes.data
    _dlauum(_LETTERS.ctypes.data + _U, n, a.ctypes.data, n, n + _SECOND)
    for i in range(len(a)):
        for j in range(i):
            a[j, i] = a[i, j]
    return a, log_determinant if sizes[1] == 0 else np.nan


@compiled
def add_within(total: Array, index: Array, vectors: Array, a: Array) -> None:
    """total[index][:, index] += Σ (vvᵀ − a), over the rows v of `vectors`."""
    row = np.empty(len(index))
    for i in range(len(index)):
        for j in range(len(index)):
            row[j] = -len(vectors) * a[i, j]
        for vector in vectors:
            for j in range(len(index)):
                row[j] += vector[i] * vector[j]
        target = total[index[i]]
        for j in range(len(index)):
            target[np.uintp(index[j])] += row[j]
