"""A random stream that compiled code and NumPy share."""

from cpython.pycapsule cimport PyCapsule_GetPointer

import numpy as np


cdef class RandomStream(Stateful):
    """A private SFC64 stream, seeded from any argument of `numpy.random.default_rng`."""

    state_type = "random_stream"
    state_fields = {"generator_state": "generator_state"}

    def __init__(self, rng):
        try:
            entropy = np.random.default_rng(rng).integers(2**63, size=4)
        except (TypeError, ValueError):
            raise ValueError(f"rng must be None, a seed of 0 or more, or a Generator; got {rng!r}") from None
        self.seed = None if rng is None else int(entropy[0])
        self.generator = np.random.Generator(np.random.SFC64(entropy))
        capsule = self.generator.bit_generator.capsule
        self.bit_generator = <bitgen_t*> PyCapsule_GetPointer(capsule, "BitGenerator")

    def draw_seed(self):
        """Return a random integer in [0, 2^63), such as an engine's tie-breaking seed."""
        return self.bit_generator.next_uint64(self.bit_generator.state) >> 1

    @property
    def generator_state(self):
        """The four words of SFC64, then NumPy's `has_uint32` flag and its buffered 32-bit value."""
        state = self.generator.bit_generator.state
        return np.array([*state["state"]["state"], state["has_uint32"], state["uinteger"]], np.uint64)

    @generator_state.setter
    def generator_state(self, words):
        self.generator.bit_generator.state = {
            "bit_generator": "SFC64",
            "state": {"state": words[:4]},
            "has_uint32": int(words[4]) % 2,
            "uinteger": int(words[5]) % 2**32,
        }
