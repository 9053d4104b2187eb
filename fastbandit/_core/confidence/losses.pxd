# A loss at unit scale. Its score, the first derivative, is odd and nondecreasing, with slope at most 1.


cdef class Loss:
    cdef readonly bint requires_gil

    # Abstract.
    cdef int compute_score(self, double residual, double* score) except -1 nogil
