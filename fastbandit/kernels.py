"""Kernels for `GPUCB` and `SupKernelUCB`.

Those policies also take a scikit-learn kernel, or any function `k(x, z)` of two points, in Python or
Numba. A kernel's inputs are an action's own coordinates, or their natural logarithm on a log axis.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.gp import kernels as compiled
from fastbandit._core.gp import user_kernels
from fastbandit._serialization.registry import register
from fastbandit._typing import FloatArray
from fastbandit._utils.numba_wrapper import is_numba_function, wrap_numba_function
from fastbandit._utils.parameters import ParameterMixin
from fastbandit._utils.validation import (
    check_array,
    check_integer,
    check_memory_limit,
    check_positive,
    check_scalar,
)
lazy from fastbandit._core.gp.matern_bessel import BesselMatern

__all__ = ["Kernel", "Linear", "Matern", "NeuralTangent", "SquaredExponential"]
LengthScale = float | Sequence[float]

MAX_NU = 1000  # the Bessel recurrence takes about nu steps per kernel value
MAX_CLOSED_FORM_NU = 50  # a larger half-integer uses the Bessel recurrence; affects speed and rounding
MAX_DEPTH = 10_000


class Kernel(ParameterMixin, ABC):
    """The abstract base class of the kernels in this module.

    Parameters
    ----------
    length_scale : float or sequence of float, default=1.0
        The positive number by which each coordinate is divided: one for all axes, or one per axis.
    """

    def __init__(self, length_scale: LengthScale = 1.0) -> None:
        scales: Any = length_scale
        self.length_scale: float | tuple[float, ...] = (
            tuple(check_positive("length_scale", scale) for scale in scales)
            if np.ndim(scales) == 1
            else check_positive("length_scale", scales)
        )

    def __call__(self, X: ArrayLike, Z: ArrayLike | None = None) -> FloatArray:
        """Compute the kernel matrix.

        Parameters
        ----------
        X : array_like of shape (n, dim)
            The first arguments of the kernel.
        Z : array_like of shape (m, dim), optional
            The second arguments. The default is `X`.

        Returns
        -------
        ndarray of shape (n, m)
            The values ``k(X[i], Z[j])``.
        """
        first = check_array("X", X, None, None)
        second = first if Z is None else check_array("Z", Z, None, first.shape[1])
        check_memory_limit("the kernel matrix", len(first) * len(second), "use fewer points")
        return self._compile(first.shape[1]).matrix(first, second)

    def _compute_inverse_length_scales(self, dim: int) -> FloatArray:
        if isinstance(self.length_scale, tuple) and len(self.length_scale) not in (1, dim):
            raise ValueError(
                f"length_scale must have 1 or {dim} entries for points in {dim} dimensions, "
                f"got {self.length_scale}"
            )
        return np.ones(dim) / self.length_scale

    @abstractmethod
    def _compile(self, dim: int) -> compiled.Kernel:
        """Return the compiled kernel for points with `dim` coordinates."""


@register("SquaredExponential", "kernel")
class SquaredExponential(Kernel):
    """The kernel ``exp(-r**2 / 2)``, where r is the Euclidean distance in length scales.

    Parameters
    ----------
    length_scale : float or sequence of float, default=1.0
        One length scale for all axes, or one per axis.

    Examples
    --------
    >>> import fastbandit as fb
    >>> fb.kernels.SquaredExponential(2.0)([[0.0]], [[0.0], [2.0]]).round(3)
    array([[1.   , 0.607]])
    """

    def _compile(self, dim: int) -> compiled.Kernel:
        return compiled.SquaredExponential(self._compute_inverse_length_scales(dim))


@register("Matern", "kernel")
class Matern(Kernel):
    """The Matérn kernel, with the parametrization of scikit-learn.

    Parameters
    ----------
    nu : float, default=2.5
        The smoothness: a positive number up to 1000, or infinity for the squared exponential kernel.
        0.5, 1.5 and 2.5 are the fastest to evaluate.
    length_scale : float or sequence of float, default=1.0
        One length scale for all axes, or one per axis.

    Examples
    --------
    >>> import fastbandit as fb
    >>> fb.kernels.Matern(nu=0.5)([[0.0]], [[0.0], [1.0]]).round(3)
    array([[1.   , 0.368]])
    """

    def __init__(self, nu: float = 2.5, length_scale: LengthScale = 1.0) -> None:
        super().__init__(length_scale)
        is_infinite = isinstance(nu, float) and nu == math.inf
        self.nu = nu if is_infinite else check_scalar("nu", nu, above=0, at_most=MAX_NU)

    def _compile(self, dim: int) -> compiled.Kernel:
        inverse_length_scales = self._compute_inverse_length_scales(dim)
        if self.nu == math.inf:
            return compiled.SquaredExponential(inverse_length_scales)
        inverse_length_scales *= math.sqrt(2 * self.nu)
        if self.nu % 1 == 0.5 and self.nu < MAX_CLOSED_FORM_NU:
            return compiled.HalfIntegerMatern(inverse_length_scales, int(self.nu))
        return BesselMatern(inverse_length_scales, self.nu)


@register("Linear", "kernel")
class Linear(Kernel):
    """The dot product, after each coordinate is divided by its length scale.

    Parameters
    ----------
    length_scale : float or sequence of float, default=1.0
        One length scale for all axes, or one per axis.

    Examples
    --------
    >>> import fastbandit as fb
    >>> fb.kernels.Linear([1.0, 2.0])([[1.0, 2.0]], [[3.0, 4.0]])
    array([[5.]])
    """

    def _compile(self, dim: int) -> compiled.Kernel:
        return compiled.Linear(self._compute_inverse_length_scales(dim))


@register("NeuralTangent", "kernel")
class NeuralTangent(Kernel):
    """The tangent kernel of an infinitely wide ReLU network, scaled so that k(x, x) is the squared norm of x.

    Parameters
    ----------
    depth : int, default=1
        The number of hidden layers, from 1 to 10,000.
    length_scale : float or sequence of float, default=1.0
        One length scale for all axes, or one per axis.
    lift : float, default=0.0
        The value of a constant input that is appended to each point. The network has no biases, so with 0
        the kernel has rank at most 2 in one dimension.

    References
    ----------
    A. Jacot, F. Gabriel and C. Hongler, "Neural tangent kernel: convergence and generalization in neural
    networks", NeurIPS 31, 2018.

    Examples
    --------
    >>> import fastbandit as fb
    >>> fb.kernels.NeuralTangent()([[1.0, 0.0]], [[1.0, 0.0], [0.0, 1.0]]).round(3)
    array([[1.   , 0.159]])
    """

    def __init__(self, depth: int = 1, length_scale: LengthScale = 1.0, lift: float = 0.0) -> None:
        super().__init__(length_scale)
        self.depth = check_integer("depth", depth, at_most=MAX_DEPTH)
        self.lift = check_scalar("lift", lift, at_least=0)

    def _compile(self, dim: int) -> compiled.Kernel:
        return compiled.NeuralTangent(self._compute_inverse_length_scales(dim), self.depth, self.lift)


def _is_sklearn_kernel(kernel: Any) -> bool:
    return any(base.__module__ == "sklearn.gaussian_process.kernels" for base in type(kernel).__mro__)


def check_kernel(kernel: Any) -> Any:
    """Return the validated kernel. A scikit-learn kernel is cloned, or replaced by its equivalent here."""
    if _is_sklearn_kernel(kernel):
        # scikit-learn is optional, and `help` would resolve a module-level lazy import of it.
        from sklearn.base import clone
        from sklearn.gaussian_process import kernels

        # Only exact types are replaced: Matern is a subclass of RBF, and a subclass may compute anything.
        if type(kernel) is kernels.Matern and (kernel.nu <= MAX_NU or kernel.nu == math.inf):
            return Matern(kernel.nu, kernel.length_scale)
        if type(kernel) is kernels.RBF:
            return SquaredExponential(kernel.length_scale)
        return clone(kernel)
    if isinstance(kernel, type) or not callable(kernel):
        raise TypeError(
            f"kernel must be one of fastbandit.kernels, such as Matern(), or a function; got {kernel!r}"
        )
    return kernel


def compile_kernel(kernel: Any, dim: int) -> compiled.Kernel:
    """Return the compiled form of a result of `check_kernel`, for points with `dim` coordinates."""
    if isinstance(kernel, Kernel):
        return kernel._compile(dim)
    if _is_sklearn_kernel(kernel):
        return user_kernels.MatrixKernel(kernel, dim)
    if is_numba_function(kernel):
        return user_kernels.NumbaKernel(wrap_numba_function(kernel, dim, argument_count=2), dim)
    return user_kernels.PythonKernel(kernel, dim)
