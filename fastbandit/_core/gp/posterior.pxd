# The exact posterior of kernel ridge regression, with the rewards at one input merged into a count and a sum.
#
#     n        the number of training points, which are the distinct inputs with rewards
#     m        the number of test points, whose posterior moments are cached
#     K        the (n, n) kernel matrix of the training points
#     A        K + diag(ridge / weight), where a point's weight is its clipped reward count
#     U        the upper Cholesky factor, with A = U' U
#
# Posterior variances and covariances are stored divided by the ridge, so that one reward has weight 1, as in
# a linear model. `add_rewards` only records data, in O(1), and `sync` updates U and the cached moments.
#
# Once enough of a few thousand test points have data, their dense covariance matrix is cheaper to update
# than U. While it is in use, U is outdated, and an operation that needs U refactorizes.

cimport cython

from fastbandit._core.common.growable_array cimport GrowableArray
from fastbandit._core.common.state cimport Stateful
from fastbandit._core.gp.dense_covariance cimport DenseCovariance
from fastbandit._core.gp.kernels cimport Kernel


ctypedef struct TrainingPoint:
    double prior_variance  # k(x, x)
    double reward_count    # of all recorded rewards; a caller may weight them, so it need not be an integer
    double reward_sum
    double synced_weight   # the weight and the mean reward that U and the cached moments reflect
    double synced_mean


@cython.final
cdef class Posterior(Stateful):
    cdef readonly Kernel kernel
    cdef readonly double ridge
    cdef Py_ssize_t dim

    # Training points. The matrices have `capacity` > n entries, because the query point uses one too.
    cdef GrowableArray records                # n records of type TrainingPoint
    cdef TrainingPoint* points                # the buffer of `records`
    cdef Py_ssize_t capacity
    cdef double[:, ::1] input_columns         # (dim, capacity)
    cdef double[:, ::1] cholesky_factor       # U, in a (capacity, capacity) matrix
    cdef public Py_ssize_t factored_count     # the points before this index have been synced at least once
    cdef public Py_ssize_t updates_since_refactorization
    cdef public double log_det_ratio          # ln det(I + K / ridge) over all synced rewards, unmerged

    # Test points.
    cdef readonly Py_ssize_t test_point_count
    cdef double[:, ::1] test_columns          # (dim, m)
    cdef double[:, ::1] cross_covariance      # (capacity, m): the kernel between training and test points
    cdef public double[::1] means             # (m,)
    cdef public double[::1] variances         # (m,)
    cdef readonly DenseCovariance dense_covariance
    cdef public bint allow_dense_covariance

    # The results of `set_query_point`, which are valid while `has_query` is set.
    cdef bint has_query
    cdef double[::1] query_point
    cdef double query_mean
    cdef double query_variance
    cdef double[::1] query_covariances        # with the m test points, followed by COVARIANCE_PADDING zeros
    cdef double[::1] whitened                 # inv(U') b, for the last right side b
    cdef double[::1] solution                 # inv(A) b; also used as scratch space
    cdef double[::1] input_buffer

    # Return the index of the training point with this input, or -1.
    cdef Py_ssize_t find_point(self, const double* point) noexcept nogil
    # Return that index, after adding a point without rewards if necessary. `add_rewards` must follow.
    cdef Py_ssize_t find_or_add_point(self, const double* point) except -1 nogil
    # Update the factorization and the cached moments with all recorded rewards.
    cpdef int sync(self) except -1 nogil
    # Compute the synced moments at `point`, and its covariances with the test points.
    cdef int set_query_point(self, const double* point) except -1 nogil
    cdef int _sync_point(self, Py_ssize_t index) except -1 nogil
    cdef double _compute_weight(self, Py_ssize_t index) noexcept nogil


cdef inline void add_rewards(
    Posterior posterior, Py_ssize_t index, double count, double reward_sum,
) noexcept nogil:
    """Record `count` rewards at a training point. A negative count removes rewards."""
    posterior.points[index].reward_count += count
    posterior.points[index].reward_sum += reward_sum
