"""Losses at unit scale. An `order` selects the loss (0), its score (1) or its curvature (2)."""

from libc.math cimport M_LN2, M_PI_2, atan, copysign, fabs, hypot, log1p

from fastbandit._core.common.conversion cimport as_float

import numpy as np

cdef enum:
    VALUE = 0
    SCORE = 1
    CURVATURE = 2


cdef class Loss:
    """The abstract base of all losses."""

    cdef int compute_score(self, double residual, double* score) except -1 nogil:
        raise NotImplementedError

    def evaluate_array(self, const double[::1] residuals, int order):
        """Return the derivative of this `order` at each residual."""
        raise NotImplementedError


cdef class EvenLoss(Loss):
    """An abstract loss that is defined by its values at nonnegative residuals."""

    cdef double evaluate_nonnegative(self, double z, int order) except -1 nogil:
        raise NotImplementedError

    cdef int compute_score(self, double residual, double* score) except -1 nogil:
        score[0] = copysign(self.evaluate_nonnegative(fabs(residual), SCORE), residual)
        return 0

    def evaluate_array(self, const double[::1] residuals, int order):
        cdef double[::1] result = np.empty(residuals.shape[0])
        cdef Py_ssize_t i
        for i in range(residuals.shape[0]):
            result[i] = self.evaluate_nonnegative(fabs(residuals[i]), order)
            if order == SCORE:
                result[i] = copysign(result[i], residuals[i])
        return np.asarray(result)


cdef inline double _evaluate_squared(double z, int order) noexcept nogil:
    if order == VALUE:
        return z * z / 2
    return z if order == SCORE else 1


cdef inline double _evaluate_catoni(double z, int order) noexcept nogil:
    """Evaluate the loss whose score is ln(1 + z + z^2 / 2), for z of either sign."""
    if order == CURVATURE:
        return (1 + z) / (1 + z + z * z / 2)
    cdef double score = log1p(z + z * z / 2)
    return score if order == SCORE else (z + 1) * score - 2 * z + 2 * atan(z / (z + 2))


cdef class Squared(EvenLoss):
    cdef double evaluate_nonnegative(self, double z, int order) except -1 nogil:
        return _evaluate_squared(z, order)


cdef class Huber(EvenLoss):
    cdef double evaluate_nonnegative(self, double z, int order) except -1 nogil:
        if z <= 1:
            return _evaluate_squared(z, order)
        if order == VALUE:
            return z - 0.5
        return 1 if order == SCORE else 0


cdef class PseudoHuber(EvenLoss):
    cdef double evaluate_nonnegative(self, double z, int order) except -1 nogil:
        cdef double hypotenuse = hypot(1, z)
        if order == VALUE:
            return z * (z / (hypotenuse + 1))  # hypotenuse - 1, without cancellation
        return z / hypotenuse if order == SCORE else hypotenuse**-3


cdef class CatoniWide(EvenLoss):
    cdef double evaluate_nonnegative(self, double z, int order) except -1 nogil:
        return _evaluate_catoni(z, order)


cdef class CatoniNarrow(EvenLoss):
    cdef double evaluate_nonnegative(self, double z, int order) except -1 nogil:
        if z <= 1:
            return -_evaluate_catoni(-z, SCORE) if order == SCORE else _evaluate_catoni(-z, order)
        if order == VALUE:
            return 2 - M_PI_2 + (z - 1) * M_LN2
        return M_LN2 if order == SCORE else 0


cdef class PythonLoss(Loss):
    """Calls the functions of a `CustomLoss`."""

    cdef tuple functions  # by order

    def __init__(self, value, score, curvature):
        self.functions = (value, score, curvature)
        self.requires_gil = True

    cdef double _call_function(self, double residual, int order) except? -1:
        name = ("the result of unit_value", "the result of unit_score", "the result of unit_curvature")[order]
        return as_float(self.functions[order](residual), name)

    cdef int compute_score(self, double residual, double* score) except -1 nogil:
        with gil:
            score[0] = self._call_function(residual, SCORE)
        return 0

    def evaluate_array(self, const double[::1] residuals, int order):
        return np.array([self._call_function(residual, order) for residual in residuals])
