"""The engine of a policy that is written in Python."""

cimport cython

from fastbandit._core.interface.domain cimport Domain
from fastbandit._core.interface.engine cimport Decision, Engine


@cython.final
cdef class LateBoundMethod:
    """A callable that looks up the method `name` of `owner` in each call.

    Unlike a bound method, it sees later patches of the instance or its class. Unlike a lambda, it adds no
    Python frame to a round.
    """

    cdef object owner
    cdef str name

    def __init__(self, owner, str name not None):
        self.owner = owner
        self.name = name

    def __call__(self, *arguments):
        return _resolve_callback(self)(*arguments)


cdef inline object _resolve_callback(object callback):
    """Return the target of a `LateBoundMethod`, which saves packing its arguments, or else `callback`."""
    if type(callback) is LateBoundMethod:
        return getattr((<LateBoundMethod> callback).owner, (<LateBoundMethod> callback).name)
    return callback


@cython.final
cdef class PythonEngine(Engine):
    """Implements the engine contract with three Python callables. It has no state of its own.

    Parameters
    ----------
    domain : Domain
        Converts and validates the actions.
    choose : callable
        ``choose(features)`` returns a row index of `features`, or an action of the box if that is None.
    learn : callable
        ``learn(x, reward, arm)`` receives told and observed rewards.
    forget : callable
        ``forget(x, arm)`` receives cancelled trials.
    policy_name : str
        The policy's name in error messages.
    """

    cdef Domain domain
    cdef object choose_callback, learn_callback, forget_callback
    cdef str policy_name

    def __init__(self, Domain domain not None, *, choose, learn, forget, str policy_name):
        self.domain = domain
        self.choose_callback = choose
        self.learn_callback = learn
        self.forget_callback = forget
        self.policy_name = policy_name
        self.requires_gil = True

    cdef int choose(self, Decision* decision, double* trial_metadata) except -1 nogil:
        with gil:
            return self._call_choose(decision)

    cdef int _call_choose(self, Decision* decision) except -1:
        # A Python local in a nogil function would acquire the GIL a second time for its cleanup.
        choice = _resolve_callback(self.choose_callback)(self.domain.get_arm_features(decision))
        return self.domain.parse_choice(choice, decision, self.policy_name)

    cdef int learn(
        self, const Decision* decision, const double* trial_metadata, double reward,
    ) except -1 nogil:
        return self.observe(decision, reward)

    cdef int cancel(self, const Decision* decision, const double* trial_metadata) except -1 nogil:
        with gil:
            _resolve_callback(self.forget_callback)(self.domain.make_action(decision.x), _get_arm(decision))
        return 0

    cdef int observe(self, const Decision* decision, double reward) except -1 nogil:
        with gil:
            _resolve_callback(self.learn_callback)(
                self.domain.make_action(decision.x), reward, _get_arm(decision)
            )
        return 0


cdef inline object _get_arm(const Decision* decision):
    return None if decision.arm < 0 else decision.arm
