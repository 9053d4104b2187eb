# Safe screening of fixed arms: the active set holds all arms that can be the argmax before the next refresh.
#
# Notation: A is the model's design matrix, with inv(A) = S' S for S = `inverse_sqrt`. The width of features x
# is |x| = sqrt(x' inv(A) x), and their UCB index is at most x' center + radius |x|.
#
# The drift is the distance in the A-norm that the center has moved since the last refresh, plus the change in
# the radius. No index has increased by more than the arm's width times the drift. While the drift is within
# its tolerance, every inactive arm is therefore below `index_threshold`, and the best active arm is the
# argmax of all arms if it is above that threshold.

cimport cython
from libc.stdint cimport int64_t

from fastbandit._core.common.state cimport Stateful
from fastbandit._core.ucb.certificate cimport BestCandidate


@cython.final
cdef class ActiveSet(Stateful):
    cdef Py_ssize_t arm_count, dim
    cdef const double[:, ::1] features     # (arm_count, dim)
    cdef double[::1] panels                # the features of the active arms, in panels
    cdef double[::1] means                 # (arm_count,): the means at the last refresh
    cdef double[::1] scratch               # two panels, for `compute_variances`
    cdef unsigned char[::1] is_exact       # (arm_count,): the variance bound equals the variance
    cdef Py_ssize_t[::1] inexact_indices   # scratch: the arms whose variance a refresh computes

    cdef public Py_ssize_t size                 # the number of active arms, at least 1
    cdef public Py_ssize_t[::1] active_indices  # (arm_count,): the first `size` are in use, and increase
    cdef public double[::1] variance_bounds     # (arm_count,): bounds on the variances at the last refresh
    cdef public double[::1] reference_center    # (dim,): the center at the last refresh
    cdef public double reference_radius         # the radius at the last refresh
    cdef public double squared_drift            # the squared A-norm of center - reference_center
    cdef public double drift_tolerance          # as a fraction of `reference_radius`
    cdef public double index_threshold          # -infinity if all arms are active; infinity if invalid
    cdef public double variance_inflation       # bounds the factor by which negative weights raised variances
    cdef public int64_t updates_since_refresh
    cdef public int64_t refresh_count

    # Account for a model update of this weight at x. `mean` and `variance` are those of x before the update,
    # which changes the mean by mean_step * variance.
    cdef void track_update(
        self, const double* x, double mean, double variance, double mean_step, double weight,
    ) noexcept nogil
    # Given the best active arm, return the threshold to pass to `refresh`, or NaN if no refresh is due.
    # If one is due, this also adapts `drift_tolerance`, so `refresh` must follow.
    cdef double get_refresh_threshold(self, const BestCandidate* best, double radius) noexcept nogil
    # Store the current variances of the active arms, given in their order, as their bounds. With `is_exact`,
    # a `refresh` must follow before the next update, and does not compute them again.
    cdef void store_variance_bounds(self, const double* variances, bint is_exact) noexcept nogil
    # Activate the arms whose index can reach `threshold` within the drift tolerance, and those with a nonzero
    # entry in `forced_active`, which may be NULL. `means` and the active arms' bounds are then exact.
    cdef void refresh(
        self, const double* inverse_sqrt, const double* center, double radius, double threshold,
        const double* forced_active,
    ) noexcept nogil
    # Keep only the first active arm, and make a refresh due.
    cdef void invalidate(self) noexcept nogil
    # Tighten the certificate of the best active arm so that it covers the inactive arms, except for changes
    # in the radius. Return the fraction of the remaining drift tolerance that a unit of radius consumes.
    cdef double restrict_certificate(
        self, BestCandidate* best, double radius, double bias_step,
    ) noexcept nogil
    cdef void _pack_active_features(self) noexcept nogil
