"""LAPACK on one thread, which is faster at these sizes and gives the same result on any number of cores.

A is a positive definite (n, n) matrix, and `factor` is its upper Cholesky factor U, with A = U' U. Arrays are
C-contiguous, so their transposes are passed to the Fortran routines without a copy.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
lazy from scipy.linalg.blas import dsyrk, dtrsm
lazy from scipy.linalg.lapack import dpotrf, dpotri, dpotrs, dtrtri
lazy from threadpoolctl import ThreadpoolController

from fastbandit._typing import FloatArray

_lock = threading.Lock()
_active_count = 0  # the number of `limit_blas_threads` contexts that are open, in all threads
_limiter: Any = None


@cache
def _get_blas_controller() -> Any:
    import scipy.linalg  # noqa: F401  (the controller detects only libraries that are already loaded)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread.

    The limit is process-wide, so the first context to open sets it and the last to close restores it.
    """
    global _active_count, _limiter
    with _lock:
        if not _active_count:
            _limiter = _get_blas_controller().limit(limits=1)
        _active_count += 1
    try:
        yield
    finally:
        with _lock:
            _active_count -= 1
            if not _active_count:
                _limiter.restore_original_limits()


def compute_cholesky(matrix: FloatArray) -> FloatArray:
    """Return U for a kernel matrix that includes its noise. `matrix` is overwritten."""
    with limit_blas_threads():
        lower, info = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if info:
        raise ValueError("the kernel matrix is not positive definite: check the kernel, or raise ridge")
    return lower.T


def solve_transposed(factor: FloatArray, right_side: FloatArray) -> FloatArray:
    """Return inv(U') @ right_side. `right_side`, of shape (n, m), is overwritten."""
    if not len(factor):
        return right_side
    with limit_blas_threads():
        return dtrsm(1.0, factor.T, right_side.T, side=1, lower=True, trans_a=True, overwrite_b=True).T


def solve_cholesky(factor: FloatArray, right_side: FloatArray) -> FloatArray:
    """Return inv(A) @ right_side."""
    with limit_blas_threads():
        return dpotrs(factor.T, right_side, lower=True)[0]


def invert_cholesky(factor: FloatArray) -> FloatArray:
    """Return inv(A)."""
    with limit_blas_threads():
        lower = dpotri(factor.T, lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return np.ascontiguousarray(inverse)


def subtract_gram(matrix: FloatArray, rows: FloatArray) -> None:
    """Subtract rows' @ rows from the upper triangle of `matrix`, in place."""
    with limit_blas_threads():
        dsyrk(-1.0, rows.T, beta=1.0, c=matrix.T, lower=True, overwrite_c=True)


def invert_triangular(factor: FloatArray) -> FloatArray:
    """Return inv(U). `factor` is overwritten."""
    with limit_blas_threads():
        return dtrtri(factor.T, lower=True, overwrite_c=True)[0].T
