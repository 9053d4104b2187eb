"""Ask and tell: the pending trials, and the validation that precedes every change of state."""

from fastbandit._core.common.conversion cimport as_float
from fastbandit._core.common.lock cimport acquire_lock, release_lock
from fastbandit._core.interface.engine cimport Decision, is_valid_reward, raise_invalid_reward
from fastbandit._core.interface.trial cimport Trial, allocate_doubles, get_doubles, parse_trial_id


cdef class CompiledPolicy:
    """The methods of `Policy` that run in every round."""

    def ask(self, features=None):
        """Choose an action.

        Parameters
        ----------
        features : array_like of shape (n_arms, dim), optional
            This round's arms. It is required on ``Arms(dim=...)``, and not accepted on other spaces.

        Returns
        -------
        Trial
            The action, which is pending until it is passed to `tell` or `cancel`. Any number of trials may be
            pending at once.
        """
        cdef Decision decision
        cdef Trial trial = Trial.__new__(Trial)
        self.check_no_parent()
        _features_owner = self._domain.validate_arm_features(features, &decision)
        acquire_lock(self._lock)
        try:
            trial._buffer = allocate_doubles(self._domain.dim + self._engine.metadata_size)
            decision.x = get_doubles(trial._buffer)
            decision.arm = -1
            self._engine.choose(&decision, decision.x + self._domain.dim)
            trial._instance_id = self._instance_id
            trial._trial_number = self._trial_count
            trial._arm = decision.arm
            trial._domain = self._domain
            self._pending_trials[self._trial_count] = trial
            self._trial_count += 1
        finally:
            release_lock(self._lock)
        return trial

    def tell(self, trial, reward):
        """Report the reward of a pending trial. Rewards may arrive in any order and with any delay.

        Parameters
        ----------
        trial : Trial or str
            A result of `ask`, or its `id`.
        reward : float
            The reward, which the policy maximizes.

        Raises
        ------
        ValueError
            If the trial is not pending, or the reward is not finite or is impossible under the policy's
            model. The policy is then unchanged.
        """
        self._complete_trial(trial, as_float(reward, "reward"), False)

    def cancel(self, trial):
        """Remove a pending trial that will get no reward.

        Parameters
        ----------
        trial : Trial or str
            A result of `ask`, or its `id`.

        Raises
        ------
        ValueError
            If the trial is not pending.
        """
        self._complete_trial(trial, 0, True)

    def observe(self, x, reward):
        """Learn from an action that `ask` did not return, such as one from a log.

        Parameters
        ----------
        x : array_like of shape (dim,) or dict
            The action: a point of the box, a dict on a box with named axes, or an arm's features.
        reward : float
            Its reward.

        Raises
        ------
        ValueError
            If `x` is outside the space, or the reward is not finite or is impossible under the policy's
            model. The policy is then unchanged.
        """
        cdef double value = as_float(reward, "reward")
        cdef Decision decision
        self.check_no_parent()
        point_buffer = allocate_doubles(self._domain.dim)
        decision.x = get_doubles(point_buffer)
        self._domain.parse_action(x, &decision)
        acquire_lock(self._lock)
        try:
            if not is_valid_reward(&self._engine.reward_support, value):
                raise_invalid_reward(&self._engine.reward_support, value)
            self._engine.observe(&decision, value)
            self._observation_count += 1
            self._observed_reward_sum += value
        finally:
            release_lock(self._lock)

    def _check_no_parent(self):
        # A cpdef method would look for a Python override in every call from `ask` and `tell`.
        self.check_no_parent()

    cdef int check_no_parent(self) except -1:
        if self._engine is None:
            raise TypeError(f"{type(self).__name__}.__init__ must call super().__init__(space)")
        if self._has_parent:
            raise ValueError(f"this {type(self).__name__} is a base of another policy; use that policy")
        return 0

    cdef int _complete_trial(self, object trial, double reward, bint is_cancelled) except -1:
        cdef Decision decision
        cdef Trial pending_trial
        cdef object trial_number
        self.check_no_parent()
        if type(trial) is Trial:
            instance_id = (<Trial> trial)._instance_id
            trial_number = (<Trial> trial)._trial_number
        else:
            instance_id, trial_number = parse_trial_id(trial)
        acquire_lock(self._lock)
        try:
            pending_trial = self._pending_trials.get(trial_number)
            if pending_trial is None or pending_trial._instance_id != instance_id:
                alternative = "" if instance_id == self._instance_id else ", or it belongs to another policy"
                raise ValueError(
                    f"trial {getattr(trial, 'id', trial)!r} is not pending: it was told or cancelled already"
                    f"{alternative}; see policy.pending"
                )
            decision.x = get_doubles(pending_trial._buffer)
            decision.arm = pending_trial._arm
            if is_cancelled:
                self._engine.cancel(&decision, decision.x + self._domain.dim)
            elif is_valid_reward(&self._engine.reward_support, reward):
                self._engine.learn(&decision, decision.x + self._domain.dim, reward)
            else:
                raise_invalid_reward(&self._engine.reward_support, reward)
            del self._pending_trials[trial_number]
        finally:
            release_lock(self._lock)
        return 0
