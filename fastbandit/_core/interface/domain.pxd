# The compiled side of an action space. An action has up to four representations:
#
#     action        the Python object that the user sees: an array, or a dict on a box with named axes
#     point, x      its `dim` coordinates as doubles
#     unit point    on a box, the point mapped to [0, 1]^dim, uniformly on each axis's own scale
#     kernel input  the point with the logarithm applied to each logarithmic axis
#
# Code that supports all spaces calls the methods of `Domain`, and does not test its type.

from fastbandit._core.common.rng cimport RandomStream
from fastbandit._core.interface.engine cimport Decision


cpdef enum AxisKind:
    REAL
    LOG_REAL
    INTEGER


ctypedef struct Axis:
    double low     # the bounds, which are inclusive
    double high
    double start   # [start, start + length] is the interval, on the axis's scale, that maps to [0, 1]
    double length
    int kind       # an AxisKind


cdef class Domain:  # all methods but `make_action` are abstract
    cdef readonly Py_ssize_t dim

    # Return a new Python object for the action at x. By default it is an array.
    cdef object make_action(self, const double* x)
    # Validate a user's action, and set decision.x and decision.arm from it.
    cdef int parse_action(self, object action, Decision* decision) except -1
    # Validate the `features` argument of a round. If the arms vary, point `decision` at them, and return the
    # array that owns them, which the caller must keep alive. Otherwise return None.
    cdef object validate_arm_features(self, object features, Decision* decision)
    # Return the argument of a Python policy's `choose`: the features of this round's arms, or None.
    cdef object get_arm_features(self, const Decision* decision)
    # Validate the result of a Python policy's `choose`, and set decision.x and decision.arm from it.
    cdef int parse_choice(self, object choice, Decision* decision, str policy_name) except -1
    # Set decision.x and decision.arm to a uniformly distributed action.
    cdef int sample_uniform(self, RandomStream stream, Decision* decision) except -1 nogil
    cdef int point_to_kernel_input(self, const double* x, double* kernel_input) except -1 nogil


cdef class BoxDomain(Domain):
    cdef Axis[::1] axes
    cdef tuple names  # None if the axes have no names

    # Both may convert in place. The first clips to the bounds, and rounds integer axes.
    cdef void point_from_unit_cube(self, const double* unit_point, double* x) noexcept nogil
    cdef void point_to_unit_cube(self, const double* x, double* unit_point) noexcept nogil


cdef class ArmsDomain(Domain):  # abstract
    cdef readonly Py_ssize_t arm_count  # 0 if the arms vary between rounds


cdef class FixedArmsDomain(ArmsDomain):
    cdef object feature_array           # the (arm_count, dim) ndarray
    cdef const double[:, ::1] features  # a view of it
    cdef Py_ssize_t[::1] hash_slots     # the index for `find_hash_slot`; empty until the first lookup


cdef class VaryingArmsDomain(ArmsDomain):
    cdef double max_norm  # the declared bound on the norm of every arm's features
