"""The state that the kernel engines share. `base.pxd` describes it."""

import numpy as np

from fastbandit._core.common.state import check_state_index


cdef class KernelEngine(Engine):
    def __init__(self, Posterior posterior, Domain domain, *, has_arms, tie_break_seed):
        self.posterior = posterior
        self.domain = domain
        self.has_arms = has_arms
        self.tie_break_seed = tie_break_seed
        self.requires_gil = posterior.kernel.requires_gil
        self.kernel_input = np.empty(domain.dim)

    def rebuild_caches(self):
        check_state_index(self.selected_index, len(self.candidates), "selected_index")
