"""Drives a policy through ask and tell with deterministic inputs."""

from typing import Any

import numpy as np

from fastbandit._core.interface.trial import Trial
from fastbandit._policies.base import Policy, Recommendation
from fastbandit._typing import Action, FloatArray

VARYING_ARM_COUNT = 5
REWARD_FLIP_PERIOD = 5  # so that repeats of one action get different rewards


class PolicyDriver:
    """Supplies arm features and 0/1 rewards that depend only on the action and on `trial_count`."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.space: Any = policy.space
        self.trial_count = 0

    def make_arm_features(self, seed: int | None = None) -> FloatArray | None:
        """Return the arms of the current round, or of `seed`, if arms are time-varying."""
        if not self.space.has_varying_arms:
            return None
        rng = np.random.default_rng(self.trial_count if seed is None else seed)
        features = rng.normal(size=(VARYING_ARM_COUNT, self.space.dim))
        return features * (0.9 * self.space.max_norm / np.linalg.norm(features, axis=1).max())

    def ask(self) -> Trial:
        """Start the next round."""
        self.trial_count += 1
        return self.policy.ask(self.make_arm_features())

    def to_point(self, action: Action) -> FloatArray:
        """Return the coordinates of `action`."""
        return self.space._domain.to_point(action)

    def compute_reward(self, action: Action) -> float:
        """Return 0 or 1, as a rapidly oscillating function of `action`."""
        return float(np.sin(1 + 40 * self.to_point(action).sum()) > 0)

    def run(self, round_count: int) -> list[FloatArray]:
        """Ask and tell `round_count` times, and return the coordinates of the actions."""
        points = []
        for _ in range(round_count):
            trial = self.ask()
            points.append(self.to_point(trial.x))
            is_flipped = self.trial_count % REWARD_FLIP_PERIOD == 0
            self.policy.tell(trial, float(self.compute_reward(trial.x) != is_flipped))
        return points

    def recommend(self) -> Recommendation | None:
        """Return the policy's recommendation, or None if it makes none."""
        features = self.make_arm_features()
        try:
            return self.policy.recommend() if features is None else self.policy.recommend(features)
        except NotImplementedError:
            return None
