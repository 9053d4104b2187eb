# The base of all objects with saved state. `state.pyx` documents the protocol, which is all Python methods.

cdef class Stateful:
    pass
