"""Validation of actions, and conversion between their representations, which `domain.pxd` defines."""

cimport numpy as cnp
from libc.math cimport exp, fabs, floor, isfinite, log, sqrt

from fastbandit._core.common.conversion cimport as_float, as_float_array
from fastbandit._core.common.limits cimport MAX_MAGNITUDE, NORM_TOLERANCE
from fastbandit._core.common.memory cimport copy
from fastbandit._core.common.rng cimport draw_uniform
from fastbandit._core.common.row_search cimport find_hash_slot
from fastbandit._core.common.simd cimport Vectorized
from fastbandit._core.linalg.dense cimport dot

import operator
from collections.abc import Mapping

import numpy as np

cnp.import_array()

cdef object AXIS_DTYPE = np.dtype(
    [("low", float), ("high", float), ("start", float), ("length", float), ("kind", np.intc)], align=True
)


cdef class Domain:
    """The abstract base of all domains."""

    cdef object make_action(self, const double* x):
        cdef cnp.npy_intp size = self.dim
        cdef cnp.ndarray array = cnp.PyArray_SimpleNew(1, &size, cnp.NPY_DOUBLE)
        copy(x, <double*> cnp.PyArray_DATA(array), size)
        return array

    cdef int parse_action(self, object action, Decision* decision) except -1:
        raise NotImplementedError

    cdef object validate_arm_features(self, object features, Decision* decision):
        raise NotImplementedError

    cdef object get_arm_features(self, const Decision* decision):
        raise NotImplementedError

    cdef int parse_choice(self, object choice, Decision* decision, str policy_name) except -1:
        raise NotImplementedError

    cdef int sample_uniform(self, RandomStream stream, Decision* decision) except -1 nogil:
        raise NotImplementedError

    cdef int point_to_kernel_input(self, const double* x, double* kernel_input) except -1 nogil:
        raise NotImplementedError

    def to_kernel_inputs(self, const double[:, ::1] points):
        """Return the kernel input of each row of an (n, dim) array."""
        cdef double[:, ::1] kernel_inputs = np.empty((points.shape[0], self.dim))
        cdef Py_ssize_t row
        for row in range(points.shape[0]):
            self.point_to_kernel_input(&points[row, 0], &kernel_inputs[row, 0])
        return np.asarray(kernel_inputs)

    def to_action(self, const double[::1] x):
        """Return the action at a point."""
        return self.make_action(&x[0])

    def to_point(self, action):
        """Validate a user's action, and return its coordinates."""
        point = np.empty(self.dim)
        cdef Decision decision
        decision.x = <double*> cnp.PyArray_DATA(point)
        self.parse_action(action, &decision)
        return point

    def to_arm_features(self, features):
        """Validate the `features` of one round. Return them as an array, or None if the arms do not vary."""
        cdef Decision decision
        return self.validate_arm_features(features, &decision)


cdef int _parse_point(object action, double* x, Py_ssize_t dim) except -1:
    """Copy an array-like of `dim` finite numbers to x."""
    cdef cnp.ndarray array = <cnp.ndarray> as_float_array(action, "x")
    cdef Py_ssize_t i
    if cnp.PyArray_SIZE(array) != dim or cnp.PyArray_NDIM(array) > 1:
        raise ValueError(f"x must be one point with {dim} coordinates, got {action!r:.200}")
    copy(<double*> cnp.PyArray_DATA(array), x, dim)
    for i in range(dim):
        if not fabs(x[i]) <= MAX_MAGNITUDE:
            raise ValueError(f"x must be finite and within {MAX_MAGNITUDE:g} of zero, got {action!r:.200}")
    return 0


cdef inline int _check_no_features(object features) except -1:
    if features is not None:
        raise TypeError("features are taken only by policies on Arms(dim=...); leave them out")
    return 0


cdef class BoxDomain(Domain):
    """A product of intervals.

    `axes` holds (low, high, kind) for each axis, and `names` is a tuple of their names or None. All values of
    an integer axis correspond to equal fractions of [0, 1].
    """

    def __init__(self, axes, names):
        cdef double low, high, start, end
        cdef AxisKind kind
        records = []
        for low, high, kind in axes:
            if kind == LOG_REAL:
                start = log(low)
                end = log(high)
            elif kind == INTEGER:
                start = low - 0.5
                end = high + 0.5
            else:
                start = low
                end = high
            records.append((low, high, start, end - start, <int> kind))
        self.axes = np.array(records, AXIS_DTYPE)
        self.dim = len(records)
        self.names = names

    cdef void point_from_unit_cube(self, const double* unit_point, double* x) noexcept nogil:
        cdef Py_ssize_t i
        cdef Axis* axis
        cdef double fraction, value
        for i in range(self.dim):
            axis = &self.axes[i]
            fraction = unit_point[i]
            if axis.kind == REAL:
                value = (1 - fraction) * axis.low + fraction * axis.high
            elif axis.kind == INTEGER:
                value = floor(axis.start + fraction * axis.length + 0.5)
            elif fraction <= 0:  # exp(log(bound)) may differ from the bound
                value = axis.low
            elif fraction >= 1:
                value = axis.high
            else:
                value = exp(axis.start + fraction * axis.length)
            x[i] = min(max(axis.low, value), axis.high)

    cdef void point_to_unit_cube(self, const double* x, double* unit_point) noexcept nogil:
        cdef Py_ssize_t i
        cdef Axis* axis
        for i in range(self.dim):
            axis = &self.axes[i]
            unit_point[i] = (_apply_scale(axis, x[i]) - axis.start) / axis.length

    cdef int point_to_kernel_input(self, const double* x, double* kernel_input) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(self.dim):
            kernel_input[i] = _apply_scale(&self.axes[i], x[i])
        return 0

    def to_unit_cube(self, const double[:, ::1] points):
        """Return the unit point of each row of an (n, dim) array."""
        cdef double[:, ::1] unit_points = np.empty((points.shape[0], self.dim))
        cdef Py_ssize_t row
        for row in range(points.shape[0]):
            self.point_to_unit_cube(&points[row, 0], &unit_points[row, 0])
        return np.asarray(unit_points)

    def from_unit_cube(self, const double[:, ::1] unit_points):
        """Return the point of each row of an (n, dim) array of unit points."""
        cdef double[:, ::1] points = np.empty((unit_points.shape[0], self.dim))
        cdef Py_ssize_t row
        for row in range(unit_points.shape[0]):
            self.point_from_unit_cube(&unit_points[row, 0], &points[row, 0])
        return np.asarray(points)

    cdef object make_action(self, const double* x):
        cdef Py_ssize_t i
        if self.names is None:
            return Domain.make_action(self, x)
        cdef dict action = {}
        for i in range(self.dim):
            if self.axes[i].kind == INTEGER:
                action[self.names[i]] = <long long> x[i]
            else:
                action[self.names[i]] = x[i]
        return action

    cdef int parse_action(self, object action, Decision* decision) except -1:
        cdef Py_ssize_t i
        cdef Axis* axis
        if self.names is not None and hasattr(action, "keys"):
            if len(action) != self.dim or not all([name in action for name in self.names]):
                raise ValueError(f"x must have the keys {list(self.names)}, got {list(action.keys())}")
            for i in range(self.dim):
                decision.x[i] = as_float(action[self.names[i]], self.names[i])
        elif isinstance(action, Mapping):
            raise TypeError(f"this box has no axis names, so x must be an array; got {action!r}")
        else:
            _parse_point(action, decision.x, self.dim)
        for i in range(self.dim):
            axis = &self.axes[i]
            if not _is_on_axis(axis, decision.x[i]):
                raise ValueError(
                    f"axis {i if self.names is None else self.names[i]!r} of x must be "
                    f"{'an integer ' if axis.kind == INTEGER else ''}from {axis.low:g} to {axis.high:g}, "
                    f"got {decision.x[i]}"
                )
            decision.x[i] = min(max(decision.x[i], axis.low), axis.high)
        decision.arm = -1
        return 0

    cdef object validate_arm_features(self, object features, Decision* decision):
        _check_no_features(features)

    cdef object get_arm_features(self, const Decision* decision):
        return None

    cdef int parse_choice(self, object choice, Decision* decision, str policy_name) except -1:
        return BoxDomain.parse_action(self, choice, decision)

    cdef int sample_uniform(self, RandomStream stream, Decision* decision) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(self.dim):
            decision.x[i] = draw_uniform(stream)
        BoxDomain.point_from_unit_cube(self, decision.x, decision.x)
        decision.arm = -1
        return 0


cdef inline double _apply_scale(const Axis* axis, double value) noexcept nogil:
    return log(value) if axis.kind == LOG_REAL else value


cdef inline bint _is_on_axis(const Axis* axis, double value) noexcept nogil:
    cdef bint is_within_bounds = axis.low <= value <= axis.high
    if axis.kind == INTEGER:
        return is_within_bounds and value == floor(value)
    # A bound that was stored as float32 may be just outside the interval.
    return is_within_bounds or <float> value == <float> axis.low or <float> value == <float> axis.high


cdef class ArmsDomain(Domain):
    """The abstract base of finite sets of arms. An action is an arm's feature vector."""

    cdef int point_to_kernel_input(self, const double* x, double* kernel_input) except -1 nogil:
        copy(x, kernel_input, self.dim)
        return 0


cdef inline int _select_arm(
    const double* features, Py_ssize_t dim, Py_ssize_t arm, Decision* decision,
) noexcept nogil:
    copy(features + arm * dim, decision.x, dim)
    decision.arm = arm
    return 0


cdef Py_ssize_t _parse_arm_index(object choice, Py_ssize_t arm_count, str policy_name) except -1:
    if not hasattr(choice, "__index__") or np.ndim(choice) or not 0 <= operator.index(choice) < arm_count:
        raise ValueError(f"{policy_name}.choose must return a row number below {arm_count}, got {choice!r}")
    return operator.index(choice)


cdef class FixedArmsDomain(ArmsDomain):
    """The arms are the rows of `features`, a non-empty C-contiguous array that must not change."""

    def __init__(self, features):
        self.feature_array = features
        self.features = features
        self.arm_count, self.dim = features.shape
        self.hash_slots = np.empty(0, np.intp)

    cdef int parse_action(self, object action, Decision* decision) except -1:
        cdef Py_ssize_t i
        _parse_point(action, decision.x, self.dim)
        for i in range(self.dim):
            decision.x[i] += 0.0  # converts -0.0 to 0.0
        if self.hash_slots.shape[0] == 0:
            self.hash_slots = _build_hash_slots(self)
        decision.arm = _find_arm_slot(self, self.hash_slots, decision.x)[0]
        return 0

    cdef object validate_arm_features(self, object features, Decision* decision):
        _check_no_features(features)

    cdef object get_arm_features(self, const Decision* decision):
        return self.feature_array

    cdef int parse_choice(self, object choice, Decision* decision, str policy_name) except -1:
        cdef Py_ssize_t arm = _parse_arm_index(choice, self.arm_count, policy_name)
        return _select_arm(&self.features[0, 0], self.dim, arm, decision)

    cdef int sample_uniform(self, RandomStream stream, Decision* decision) except -1 nogil:
        cdef Py_ssize_t arm = <Py_ssize_t> (draw_uniform(stream) * self.arm_count)
        return _select_arm(&self.features[0, 0], self.dim, arm, decision)


cdef inline Py_ssize_t* _find_arm_slot(
    FixedArmsDomain domain, Py_ssize_t[::1] slots, const double* x,
) noexcept nogil:
    return find_hash_slot(&slots[0], slots.shape[0], &domain.features[0, 0], domain.dim, x, domain.dim)


cdef Py_ssize_t[::1] _build_hash_slots(FixedArmsDomain domain):
    """Return a hash table of the arms that is at most half full. Of equal rows, it holds the last."""
    cdef Py_ssize_t[::1] slots = np.full(2 << int(domain.arm_count).bit_length(), -1, np.intp)
    cdef Py_ssize_t arm
    for arm in range(domain.arm_count):
        _find_arm_slot(domain, slots, &domain.features[arm, 0])[0] = arm
    return slots


cdef class VaryingArmsDomain(ArmsDomain):
    """The arms are given in each round, as rows of `dim` features with a norm of at most `max_norm`."""

    def __init__(self, Py_ssize_t dim, double max_norm):
        self.dim = dim
        self.max_norm = max_norm

    cdef int parse_action(self, object action, Decision* decision) except -1:
        decision.arm = -1
        return _parse_point(action, decision.x, self.dim)

    cdef object validate_arm_features(self, object features, Decision* decision):
        if features is None:
            raise TypeError(f"these arms change: pass this round's features, an array K x {self.dim}")
        cdef cnp.ndarray array = <cnp.ndarray> as_float_array(features, "features")
        if array.ndim != 2 or array.shape[0] == 0 or array.shape[1] != self.dim:
            raise ValueError(f"features must have shape (K, {self.dim}) with K > 0, got {np.shape(array)}")
        decision.arm_features = <double*> cnp.PyArray_DATA(array)
        decision.arm_count = array.shape[0]
        _compute_max_norm(decision.arm_features, decision.arm_count, self.dim, &decision.max_arm_norm)
        if not isfinite(decision.max_arm_norm):
            raise ValueError("features must be finite, but they hold NaN or infinity")
        if decision.max_arm_norm > self.max_norm * (1 + NORM_TOLERANCE):
            raise ValueError(
                f"features has a row of norm {decision.max_arm_norm:g}, above max_norm={self.max_norm:g}; "
                "scale the features or raise max_norm"
            )
        return array

    cdef object get_arm_features(self, const Decision* decision):
        return np.array(<double[:decision.arm_count, :self.dim]> <double*> decision.arm_features)

    cdef int parse_choice(self, object choice, Decision* decision, str policy_name) except -1:
        cdef Py_ssize_t arm = _parse_arm_index(choice, decision.arm_count, policy_name)
        return _select_arm(decision.arm_features, self.dim, arm, decision)

    cdef int sample_uniform(self, RandomStream stream, Decision* decision) except -1 nogil:
        cdef Py_ssize_t arm = <Py_ssize_t> (draw_uniform(stream) * decision.arm_count)
        return _select_arm(decision.arm_features, self.dim, arm, decision)


cdef Vectorized _compute_max_norm(
    const double* rows, Py_ssize_t row_count, Py_ssize_t dim, double* max_norm,
) noexcept nogil:
    """Write the largest norm of the rows. The result is not finite if any entry is not finite."""
    cdef double squared_norm
    cdef double maximum = 0
    cdef double total = 0  # propagates NaN, which max() would drop
    cdef Py_ssize_t row
    for row in range(row_count):
        squared_norm = dot(rows + row * dim, rows + row * dim, dim)
        maximum = max(maximum, squared_norm)
        total += squared_norm
    max_norm[0] = sqrt(maximum) if isfinite(total) else total
