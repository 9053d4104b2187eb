"""Incremental kernel ridge regression. `posterior.pxd` gives the notation and describes the state."""

cimport cython
from libc.math cimport log, sqrt

from fastbandit._core.common.growable_array cimport get_record
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.row_search cimport find_row
from fastbandit._core.common.simd cimport RestrictPointer, Vectorized
from fastbandit._core.linalg.dense cimport add_scaled, add_weighted_rows, dot
from fastbandit._core.linalg.rank_one cimport condition_moments

import numpy as np

from fastbandit._core.common.growable_array import make_record_dtype
from fastbandit._core.common.state import check_state, check_state_index, check_state_keys, validate_field
from fastbandit._core.linalg import lapack

cdef enum:
    # Memory limits, which affect no action.
    MAX_POINT_COUNT = 8192
    MAX_CROSS_COVARIANCE_SIZE = 1 << 27
    PREDICTION_BLOCK_SIZE = 1 << 22  # the kernel values that `predict` holds at a time
    MIN_SPARE_CAPACITY = 16
    COVARIANCE_PADDING = 3           # entries after the last test point that a four-lane load may read

    # The cost model of `sync`. It affects speed, and actions only through rounding and ties.
    MIN_DENSE_SIZE = 64
    MAX_DENSE_SIZE = 2048
    MAX_DENSE_SIZE_PER_POINT = 10    # the largest m / n at which the dense covariance is cheaper
    UPDATES_BEFORE_DENSE = 128       # amortize the cost of building it
    # A periodic refactorization removes accumulated rounding error. Its interval is the minimum plus a
    # multiple of n, which is larger if the dense covariance must be rebuilt too, at about 2 n updates' cost.
    MIN_REFACTORIZATION_INTERVAL = 256
    FACTOR_INTERVAL_PER_POINT = 8
    DENSE_INTERVAL_PER_POINT = 32
    # Refactorizing is faster if more than MIN_DIRTY_COUNT + n / POINTS_PER_DIRTY_POINT points have changed.
    MIN_DIRTY_COUNT = 16
    POINTS_PER_DIRTY_POINT = 8

# A lower limit of a point's noise variance over k(x, x), which keeps A positive definite for close points.
# It affects actions.
cdef double MIN_RELATIVE_NOISE = 1e-12
# The weight of a point whose rewards have all been removed. It affects actions only through near ties.
cdef double MIN_WEIGHT = 1e-9
# A downdate that shrinks det(A) by more loses too many digits. It affects actions only through rounding.
cdef double MIN_DETERMINANT_RATIO = 1e-3
# The square of MAX_MAGNITUDE. It limits the accepted input and affects no action.
cdef double MAX_PRIOR_VARIANCE = 1e200

cdef object TRAINING_POINT_DTYPE = make_record_dtype(
    sizeof(TrainingPoint),
    [
        ("prior_variance", np.float64),
        ("reward_count", np.float64),
        ("reward_sum", np.float64),
        ("synced_weight", np.float64),
        ("synced_mean", np.float64),
    ],
)


@cython.final
cdef class Posterior(Stateful):
    state_type = "gp_posterior"
    state_fields = {
        "inputs": "inputs",
        "points": "point_records",
        "test_points": "test_points",
        "dense_covariance": "dense_covariance",
        "allow_dense_covariance": "allow_dense_covariance",
        "factored_count": "factored_count",
        "cholesky_factor": "packed_factor",
        "means": "means",
        "variances": "variances",
        "log_det_ratio": "log_det_ratio",
        "updates_since_refactorization": "updates_since_refactorization",
    }
    variable_length_fields = ("means", "variances")

    def __init__(self, Kernel kernel, double ridge):
        self.kernel = kernel
        self.ridge = ridge
        self.dim = kernel.dim
        self.records = GrowableArray(TRAINING_POINT_DTYPE)
        self.dense_covariance = DenseCovariance()
        self.query_point = np.empty(self.dim)
        self.input_buffer = np.empty(self.dim)
        self.test_columns = np.empty((self.dim, 0))
        self._set_training_data(np.empty((0, self.dim)), self.point_records)
        self.set_test_points(np.empty((0, self.dim)))

    @property
    def point_count(self):
        """The number n of training points."""
        return self.records.size

    @property
    def point_records(self):
        """A view of the `TrainingPoint` records, as a structured array of shape (n,)."""
        return self.records.records

    @property
    def inputs(self):
        """The training inputs, with shape (n, dim)."""
        return np.ascontiguousarray(np.asarray(self.input_columns)[:, : self.records.size].T)

    @property
    def test_points(self):
        """The test points, with shape (m, dim)."""
        return np.ascontiguousarray(np.asarray(self.test_columns).T)

    @property
    def packed_factor(self):
        """The upper triangle of U in row-major order. It is empty while the dense covariance is in use."""
        return np.asarray(self.cholesky_factor)[self._get_packed_indices()]

    def _get_packed_indices(self):
        return np.triu_indices(0 if self.dense_covariance.size else self.factored_count)

    def set_state(self, state):
        check_state_keys(state, self.state_type, self.state_fields)
        no_points = np.empty((0, self.dim))
        inputs = validate_field("inputs", state["inputs"], no_points, True)
        records = validate_field("points", state["points"], self.point_records, True)
        test_points = validate_field("test_points", state["test_points"], no_points, True)
        check_state(len(inputs) == len(records), f"inputs must have {len(records)} rows", len(inputs))
        check_state(np.isfinite(inputs), "inputs must be finite", inputs)
        for name in records.dtype.names:
            check_state(np.isfinite(records[name]), f"points.{name} must be finite", records[name])
        _check_size_limit(len(inputs), len(test_points))
        self._set_training_data(inputs, records)
        self._store_test_points(test_points)

        for key in (
            "dense_covariance", "allow_dense_covariance", "factored_count", "means", "variances",
            "log_det_ratio", "updates_since_refactorization",
        ):
            self.set_field(key, state[key])
        check_state_index(self.factored_count, len(inputs) + 1, "factored_count")
        factor = validate_field("cholesky_factor", state["cholesky_factor"], self.packed_factor)
        np.asarray(self.cholesky_factor)[self._get_packed_indices()] = factor
        self.rebuild_caches()

    def rebuild_caches(self):
        count = self.test_point_count
        dense_size = self.dense_covariance.size
        check_state(len(self.means) == count, f"means must have length {count}", len(self.means))
        check_state(len(self.variances) == count, f"variances must have length {count}", len(self.variances))
        check_state(dense_size in (0, count), f"dense_covariance must have size 0 or {count}", dense_size)
        weights = self.point_records["synced_weight"][: self.factored_count]
        check_state(weights > 0, "points.synced_weight must be positive", weights)
        cross_covariance = self.kernel.matrix(self.inputs[: self.factored_count], self.test_points)
        np.asarray(self.cross_covariance)[: self.factored_count] = cross_covariance

    def copy_from(self, Posterior other):
        """Copy the state of a posterior with the same kernel and ridge.

        The copy needs U, and is likely to be repeated, so `other` stops using its dense covariance.
        """
        other.allow_dense_covariance = False
        if other.dense_covariance.size:
            other.refactorize()
        self.test_columns = other.test_columns
        self.test_point_count = other.test_point_count
        self._set_training_data(other.inputs, other.point_records)
        cdef Py_ssize_t n = other.factored_count
        self.factored_count = n
        self.updates_since_refactorization = other.updates_since_refactorization
        self.log_det_ratio = other.log_det_ratio
        self.cholesky_factor[:n, :n] = other.cholesky_factor[:n, :n]
        self.cross_covariance[:n] = other.cross_covariance[:n]
        self.means = other.means.copy()
        self.variances = other.variances.copy()
        self.query_covariances = np.zeros(self.test_point_count + COVARIANCE_PADDING)

    def _set_training_data(self, inputs, records):
        """Replace all training points, and discard the factorization."""
        self.factored_count = 0
        self.capacity = 0
        self._grow_matrices(len(inputs) + 1)
        np.asarray(self.input_columns)[:, : len(inputs)] = inputs.T
        self.records.records = records
        self.points = <TrainingPoint*> get_record(self.records, 0)

    def _store_test_points(self, points):
        """Replace the test points, and leave their moments and cross-covariances for the caller to set."""
        self.test_columns = np.array(points.T, order="C")
        self.test_point_count = len(points)
        self.cross_covariance = np.empty((self.capacity, self.test_point_count))
        self.query_covariances = np.zeros(self.test_point_count + COVARIANCE_PADDING)
        self.has_query = False

    def _grow_matrices(self, Py_ssize_t min_capacity):
        """Reallocate the matrices for at least `min_capacity` points. A failure changes nothing."""
        cdef Py_ssize_t old_capacity = self.capacity
        cdef Py_ssize_t capacity = min(
            min_capacity + min_capacity // 2 + MIN_SPARE_CAPACITY, MAX_POINT_COUNT + 2,
        )
        input_columns = np.zeros((self.dim, capacity))
        cholesky_factor = np.zeros((capacity, capacity))
        cross_covariance = np.empty((capacity, self.test_point_count))
        if old_capacity:
            input_columns[:, :old_capacity] = self.input_columns
            cholesky_factor[:old_capacity, :old_capacity] = self.cholesky_factor
            cross_covariance[: self.factored_count] = self.cross_covariance[: self.factored_count]
        self.whitened, self.solution = np.empty((2, capacity))
        self.input_columns = input_columns
        self.cholesky_factor = cholesky_factor
        self.cross_covariance = cross_covariance
        self.capacity = capacity
        self.has_query = False

    cdef Py_ssize_t find_point(self, const double* point) noexcept nogil:
        return find_row(&self.input_columns[0, 0], self.records.size, 1, self.capacity, point, self.dim)

    cdef Py_ssize_t find_or_add_point(self, const double* point) except -1 nogil:
        cdef Py_ssize_t axis, index = self.find_point(point)
        cdef double prior_variance
        if index >= 0:
            return index
        index = self.records.size
        self.kernel.compute_variance(point, &prior_variance)
        with gil:
            _check_size_limit(index + 1, self.test_point_count)
            if not 0 <= prior_variance < MAX_PRIOR_VARIANCE:
                raise ValueError(
                    f"kernel must satisfy 0 <= k(x, x) < {MAX_PRIOR_VARIANCE:g}, got {prior_variance}"
                )
            if index + 2 > self.capacity:
                self._grow_matrices(index + 2)
        self.records.append()
        self.points = <TrainingPoint*> get_record(self.records, 0)
        self.points[index].prior_variance = prior_variance
        for axis in range(self.dim):
            self.input_columns[axis, index] = point[axis]
        return index

    def add_observations(self, const double[:, ::1] inputs, const double[::1] counts, const double[::1] sums):
        """Record `counts[i]` rewards with the sum `sums[i]` at `inputs[i]`. For tests and benchmarks."""
        cdef Py_ssize_t i
        for i in range(inputs.shape[0]):
            add_rewards(self, self.find_or_add_point(&inputs[i, 0]), counts[i], sums[i])

    cdef double _compute_weight(self, Py_ssize_t index) noexcept nogil:
        cdef TrainingPoint* point = &self.points[index]
        cdef double max_weight = self.ridge / (MIN_RELATIVE_NOISE * point.prior_variance)
        return min(max(point.reward_count, MIN_WEIGHT), max_weight)

    cpdef int sync(self) except -1 nogil:
        cdef Py_ssize_t index, n = self.records.size
        cdef Py_ssize_t first_dirty = n
        cdef Py_ssize_t last_dirty = -1
        cdef Py_ssize_t dirty_count = 0
        for index in range(n):
            if _is_dirty(self, index):
                first_dirty = min(first_dirty, index)
                last_dirty = index
                dirty_count += 1
        cdef bint use_dense_covariance = self.allow_dense_covariance and (
            MIN_DENSE_SIZE <= self.test_point_count <= min(MAX_DENSE_SIZE, MAX_DENSE_SIZE_PER_POINT * n)
        )
        cdef bint needs_refactorization = (
            self.updates_since_refactorization > _get_refactorization_interval(self, use_dense_covariance)
        )
        if needs_refactorization or dirty_count > MIN_DIRTY_COUNT + n // POINTS_PER_DIRTY_POINT:
            with gil:
                self.refactorize()
                if needs_refactorization and use_dense_covariance:
                    self._build_dense_covariance()
        else:
            for index in range(first_dirty, last_dirty + 1):
                if _is_dirty(self, index):
                    self._sync_point(index)
        return 0

    cdef int set_query_point(self, const double* point) except -1 nogil:
        cdef Py_ssize_t axis, index
        cdef Py_ssize_t n = self.factored_count
        cdef Py_ssize_t m = self.test_point_count
        for axis in range(self.dim):
            self.has_query = self.has_query and self.query_point[axis] == point[axis]
        if self.has_query:
            return 0
        copy(point, &self.query_point[0], self.dim)
        if self.dense_covariance.size:
            index = find_row(&self.test_columns[0, 0], m, 1, m, point, self.dim)
            if index < 0:
                with gil:
                    self.refactorize()
                return self.set_query_point(point)
            self.dense_covariance.compute_column(index, &self.query_covariances[0])
            self.query_mean = self.means[index]
            self.query_variance = max(self.query_covariances[index], 0.0)
            self.has_query = True
            return 0
        index = self.find_point(point)
        if 0 <= index < n:
            _query_factored_point(self, index)
        else:
            self.kernel.compute_variance(point, &self.query_variance)
            self.kernel.compute_row(point, &self.input_columns[0, 0], self.capacity, n, &self.whitened[0])
            if m:
                self.kernel.compute_row(point, &self.test_columns[0, 0], m, m, &self.cross_covariance[n, 0])
            _query_new_point(self)
        self.has_query = True
        return 0

    cdef int _sync_point(self, Py_ssize_t index) except -1 nogil:
        """Apply the change in one point's rewards. Unfactored points must be synced in ascending order."""
        cdef Py_ssize_t i
        for i in range(self.dim):
            self.input_buffer[i] = self.input_columns[i, index]
        self.set_query_point(&self.input_buffer[0])
        if not _is_dirty(self, index):  # the query has caused a refactorization
            return 0
        cdef TrainingPoint* point = &self.points[index]
        cdef double weight = self._compute_weight(index)
        cdef double mean = _get_mean_reward(point)
        cdef double added_weight = weight - point.synced_weight
        cdef double residual = (
            point.synced_weight * (mean - point.synced_mean) + added_weight * (mean - self.query_mean)
        )
        cdef double determinant_ratio = 1 + added_weight * self.query_variance
        if determinant_ratio < MIN_DETERMINANT_RATIO or added_weight < 0 and self.dense_covariance.size:
            with gil:
                self.refactorize()
            return 0
        cdef double variance_step = added_weight / determinant_ratio
        if self.dense_covariance.size:
            self.dense_covariance.subtract_outer_product(&self.query_covariances[0], variance_step)
            self.factored_count += index == self.factored_count
        elif index == self.factored_count:
            for i in range(index):
                self.cholesky_factor[i, index] = self.whitened[i]
            self.cholesky_factor[index, index] = sqrt(self.ridge * (self.query_variance + 1 / weight))
            self.factored_count += 1
        elif added_weight:
            _update_diagonal(self, index, -self.ridge * added_weight / (weight * point.synced_weight), weight)
        if self.test_point_count:
            condition_moments(
                &self.query_covariances[0], self.test_point_count, residual / determinant_ratio,
                &self.means[0], variance_step, &self.variances[0],
            )
        point.synced_weight = weight
        point.synced_mean = mean
        self.log_det_ratio += log(determinant_ratio)
        self.updates_since_refactorization += 1
        self.has_query = False
        return 0

    def refactorize(self, test_points=None):
        """Recompute U and the cached moments from all recorded rewards, at new `test_points` if given."""
        cdef Py_ssize_t n = self.records.size
        weights, mean_rewards, factor = self._compute_factorization()
        self._cache_moments(factor, mean_rewards, self.test_points if test_points is None else test_points)
        np.asarray(self.cholesky_factor)[:n, :n] = factor
        self.point_records["synced_weight"] = weights
        self.point_records["synced_mean"] = mean_rewards
        self.factored_count = n
        self.updates_since_refactorization = 0
        self.log_det_ratio = self._compute_log_det_ratio(weights, factor)
        self.dense_covariance.clear()

    def set_test_points(self, points):
        """Maintain the posterior moments at `points`, of shape (m, dim), from now on."""
        cdef Py_ssize_t n = self.factored_count
        if self.dense_covariance.size:
            self.refactorize(points)
        else:
            factor = np.asarray(self.cholesky_factor)[:n, :n]
            self._cache_moments(factor, self.point_records["synced_mean"][:n], points)

    def predict(self, points):
        """Return the means and standard deviations at `points`, and the log-determinant ratio.

        It uses all recorded rewards and changes no state, at the cost of a new factorization.
        """
        weights, mean_rewards, factor = self._compute_factorization()
        blocks = np.array_split(points, 1 + len(points) * self.records.size // PREDICTION_BLOCK_SIZE)
        means, variances = np.hstack(
            [self._compute_moments(factor, mean_rewards, block)[1:] for block in blocks]
        )
        return means, np.sqrt(variances), self._compute_log_det_ratio(weights, factor)

    def _compute_factorization(self):
        """Return the weights, the mean rewards and U for all recorded rewards."""
        cdef Py_ssize_t n = self.records.size
        weights = np.array([self._compute_weight(index) for index in range(n)])
        mean_rewards = np.array([_get_mean_reward(&self.points[index]) for index in range(n)])
        inputs = self.inputs
        matrix = self.kernel.matrix(inputs, inputs)
        matrix[np.diag_indices(n)] += self.ridge / weights
        return weights, mean_rewards, lapack.compute_cholesky(matrix)

    def _compute_log_det_ratio(self, weights, factor):
        return max(float(np.sum(np.log(np.diag(factor) ** 2 * weights / self.ridge))), 0.0)

    def _compute_moments(self, factor, mean_rewards, points):
        """Return the cross-covariance, the means and the unscaled variances at `points`."""
        cross_covariance = self.kernel.matrix(self.inputs[: len(factor)], points)
        whitened = lapack.solve_transposed(factor, np.column_stack([mean_rewards, cross_covariance]))
        whitened_rewards = whitened[:, 0]
        whitened_cross = whitened[:, 1:]
        means = np.einsum("i,ij->j", whitened_rewards, whitened_cross)
        variances = self.kernel.diagonal(points) - np.einsum("ij,ij->j", whitened_cross, whitened_cross)
        return cross_covariance, means, np.maximum(variances, 0)

    def _cache_moments(self, factor, mean_rewards, points):
        _check_size_limit(self.records.size, len(points))
        cross_covariance, means, variances = self._compute_moments(factor, mean_rewards, points)
        self._store_test_points(points)
        self.means = means
        self.variances = variances / self.ridge
        np.asarray(self.cross_covariance)[: len(cross_covariance)] = cross_covariance

    def _build_dense_covariance(self):
        cdef Py_ssize_t n = self.factored_count
        test_points = self.test_points
        matrix = self.kernel.matrix(test_points, test_points)
        factor = np.asarray(self.cholesky_factor)[:n, :n]
        lapack.subtract_gram(matrix, lapack.solve_transposed(factor, np.array(self.cross_covariance[:n])))
        self.dense_covariance.set_matrix(np.divide(matrix, self.ridge, out=matrix))


def _check_size_limit(Py_ssize_t point_count, Py_ssize_t test_point_count):
    cdef Py_ssize_t limit = min(MAX_POINT_COUNT, MAX_CROSS_COVARIANCE_SIZE // max(test_point_count, 1))
    if point_count > limit:
        raise ValueError(
            f"a kernel policy with {test_point_count} candidates holds at most {limit} distinct points, got "
            f"{point_count}; round the actions so that they repeat, or use fewer candidates"
        )


cdef inline double _get_mean_reward(const TrainingPoint* point) noexcept nogil:
    return point.reward_sum / point.reward_count if point.reward_count > 0 else 0


cdef inline bint _is_dirty(Posterior self, Py_ssize_t index) noexcept nogil:
    """Return whether a point's rewards have changed since it was last synced."""
    cdef TrainingPoint* point = &self.points[index]
    if index >= self.factored_count or point.synced_mean != _get_mean_reward(point):
        return True
    return point.synced_weight != point.reward_count and point.synced_weight != self._compute_weight(index)


cdef inline Py_ssize_t _get_refactorization_interval(
    Posterior self, bint use_dense_covariance,
) noexcept nogil:
    """Return the number of updates after which `sync` refactorizes."""
    if self.dense_covariance.size:
        return MIN_REFACTORIZATION_INTERVAL + DENSE_INTERVAL_PER_POINT * self.records.size
    if use_dense_covariance:
        return UPDATES_BEFORE_DENSE
    return MIN_REFACTORIZATION_INTERVAL + FACTOR_INTERVAL_PER_POINT * self.records.size


cdef inline double _solve(Posterior self, Py_ssize_t first_nonzero) noexcept nogil:
    """Replace the right side b in `whitened` by inv(U') b, and set `solution` to inv(A) b.

    Return the dot product of `solution` with the synced mean rewards.
    """
    cdef Py_ssize_t i, n = self.factored_count
    cdef double* whitened = &self.whitened[0]
    cdef double* solution = &self.solution[0]
    cdef const double* row  # of U, from its diagonal entry
    cdef double fitted_value = 0
    for i in range(first_nonzero, n):
        row = &self.cholesky_factor[i, i]
        whitened[i] *= 1 / row[0]
        add_scaled(-whitened[i], row + 1, whitened + i + 1, n - i - 1)
    for i in range(n - 1, -1, -1):
        row = &self.cholesky_factor[i, i]
        solution[i] = (whitened[i] - dot(row + 1, solution + i + 1, n - i - 1)) * (1 / row[0])
        fitted_value += solution[i] * self.points[i].synced_mean
    return fitted_value


cdef inline void _compute_covariances(
    Posterior self, double prior_scale, double solution_scale,
) noexcept nogil:
    """Set query_covariances = prior_scale k(query, test points) + solution_scale solution' cross_covariance.

    Unless `prior_scale` is 0, the first unfactored row of `cross_covariance` must hold that kernel row.
    """
    cdef Py_ssize_t i, n = self.factored_count
    if not self.test_point_count:
        return
    for i in range(n):
        self.solution[i] *= solution_scale
    for i in range(self.test_point_count):
        self.query_covariances[i] = prior_scale * self.cross_covariance[n, i] if prior_scale else 0
    add_weighted_rows(
        &self.solution[0], &self.cross_covariance[0, 0], n, self.test_point_count, &self.query_covariances[0],
    )


cdef Vectorized _query_new_point(Posterior self) noexcept nogil:
    """Complete a query, given k(x, x) in `query_variance` and k(x, training points) in `whitened`."""
    self.query_mean = _solve(self, 0)
    cdef double explained_variance = dot(&self.whitened[0], &self.whitened[0], self.factored_count)
    self.query_variance = max(self.query_variance - explained_variance, 0.0) / self.ridge
    _compute_covariances(self, 1 / self.ridge, -1 / self.ridge)


cdef Vectorized _query_factored_point(Posterior self, Py_ssize_t index) noexcept nogil:
    """Compute a query at a training point from one column of inv(A), which avoids cancellation.

    For the unit vector e of that point, its kernel column is A e - noise_variance e.
    """
    cdef TrainingPoint* point = &self.points[index]
    cdef double noise_variance = self.ridge / point.synced_weight
    cdef Py_ssize_t i
    for i in range(self.factored_count):
        self.whitened[i] = i == index
    self.query_mean = point.synced_mean - noise_variance * _solve(self, index)
    self.query_variance = max(1 - noise_variance * self.solution[index], 0.0) / point.synced_weight
    _compute_covariances(self, 0, 1 / point.synced_weight)


cdef inline void _apply_rotation(
    RestrictPointer row, RestrictPointer update, Py_ssize_t size, double cosine, double sine, double sign,
) noexcept nogil:
    """Apply one step of a rank-one Cholesky update (sign 1) or downdate (sign -1) to a row of U."""
    cdef double secant = 1 / cosine
    cdef Py_ssize_t j
    for j in range(size):
        row[j] = (row[j] + sign * sine * update[j]) * secant
        update[j] = cosine * update[j] - sine * row[j]


cdef Vectorized _update_diagonal(
    Posterior self, Py_ssize_t index, double change, double new_weight,
) noexcept nogil:
    """Add `change` to A[index, index], by a rank-one update of U."""
    cdef Py_ssize_t i, n = self.factored_count
    cdef double* update = &self.solution[0]
    cdef double* row
    cdef double sign = 1 if change > 0 else -1
    cdef double noise_variance, pivot
    for i in range(index, n):
        update[i] = 0
    update[index] = sqrt(sign * change)
    for i in range(index, n):
        row = &self.cholesky_factor[i, i]
        noise_variance = self.ridge / (new_weight if i == index else self.points[i].synced_weight)
        # In exact arithmetic, a squared pivot is at least the noise variance.
        pivot = sqrt(max(row[0] * row[0] + sign * update[i] * update[i], noise_variance))
        _apply_rotation(row + 1, update + i + 1, n - i - 1, pivot / row[0], update[i] / row[0], sign)
        row[0] = pivot
