# The stored observations from which the exact M-estimate is computed.

from fastbandit._core.common.growable_array cimport GrowableArray
from fastbandit._core.common.memory cimport copy
from fastbandit._core.confidence.ellipsoid cimport Ellipsoid


ctypedef struct Observation:
    double reward
    double weight       # of its term in the risk
    double loss_scale   # the residual at which a robust loss starts to clip; MAX_MAGNITUDE if there is none
    double features[0]  # (dim,)


cdef class HistoryEllipsoid(Ellipsoid):
    cdef readonly GrowableArray history  # of `Observation`


cdef inline Observation* append_observation(
    HistoryEllipsoid ellipsoid, double reward, double loss_scale,
) except NULL nogil:
    """Store and return an observation of unit weight at the query point."""
    cdef Observation* observation = <Observation*> ellipsoid.history.append()
    observation.reward = reward
    observation.weight = 1
    observation.loss_scale = loss_scale
    copy(&ellipsoid.query_point[0], observation.features, ellipsoid.dim)
    return observation
