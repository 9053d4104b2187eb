"""The base of the ellipsoids that store their observations. `history.pxd` declares the record."""

import numpy as np

from fastbandit._core.common.growable_array import make_record_dtype


def make_history_dtype(Py_ssize_t dim):
    """Return the structured dtype of `Observation`."""
    fields = [("reward", np.float64), ("weight", np.float64), ("loss_scale", np.float64)]
    return make_record_dtype(sizeof(Observation), fields, ("features", dim))


cdef class HistoryEllipsoid(Ellipsoid):
    """An abstract ellipsoid with a history, which holds either all of its observations or none."""

    state_fields = Ellipsoid.state_fields | {"history": "history_records"}
    variable_length_fields = ("history",)

    def __init__(self, Py_ssize_t dim, double ridge):
        super().__init__(dim, ridge)
        self.history = GrowableArray(make_history_dtype(dim))

    @property
    def history_records(self):
        """A view of the stored observations. Assignment replaces them."""
        return self.history.records

    @history_records.setter
    def history_records(self, records):
        self.history.records = records

    def copy_history(self):
        return None if self.history.size < self.observation_count else self.history.records.copy()
