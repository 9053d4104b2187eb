"""The base class of policies that estimate the mean reward of every action."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbandit._core.interface.engine import Engine
from fastbandit._policies.base import CompiledEnginePolicy, Recommendation
from fastbandit._typing import FloatArray

# The mean, standard deviation, lower bound and upper bound, each with one entry per point.
type Prediction = tuple[FloatArray, FloatArray, FloatArray, FloatArray]


class ModelBasedPolicy[EngineT: Engine](CompiledEnginePolicy[EngineT]):
    """A built-in policy with an estimate and a confidence interval for the mean reward of every action."""

    __slots__ = ()

    @abstractmethod
    def _predict_with_interval(self, points: FloatArray) -> Prediction:
        """Return the prediction at validated `points` of shape (n, dim). The caller holds the lock."""

    def _get_recommendation_candidates(self) -> FloatArray:
        """Return the points that `recommend` compares. A policy that supports boxes overrides this."""
        points = self.space._fixed_points
        assert points is not None
        return points

    def predict(self, X: Any) -> tuple[FloatArray, FloatArray]:
        """Estimate the mean reward of actions.

        Parameters
        ----------
        X : array_like of shape (n, dim), dict, list of dict or DataFrame
            The actions. A flat array is one action, or n actions if `dim` is 1. Dicts and column names
            require a box with named axes.

        Returns
        -------
        mean : ndarray of shape (n,)
            The estimates.
        std : ndarray of shape (n,)
            The standard deviation of each estimate.
        """
        with self._lock:
            return self._predict_with_interval(self.space._to_points(X))[:2]

    def interval(self, X: Any) -> tuple[FloatArray, FloatArray]:
        """Bound the mean reward of actions.

        With probability 1 - delta, the bounds hold for all actions and all rounds simultaneously.

        Parameters
        ----------
        X : array_like of shape (n, dim), dict, list of dict or DataFrame
            The actions, as for `predict`.

        Returns
        -------
        low, high : ndarray of shape (n,)
            The lower and upper confidence bounds.
        """
        with self._lock:
            return self._predict_with_interval(self.space._to_points(X))[2:]

    def recommend(self, features: ArrayLike | None = None) -> Recommendation:
        """Return the action with the highest lower confidence bound, without changing any state.

        On time-varying arms it is the arm with the highest estimate, because a lower bound would favor
        features that resemble earlier ones over better arms.

        Parameters
        ----------
        features : array_like of shape (arm_count, dim), optional
            The arms to choose from. It is required on time-varying arms, and not accepted elsewhere.

        Returns
        -------
        Recommendation
            The action, with its estimated mean reward and confidence interval.
        """
        arm_features = self._domain.to_arm_features(features)
        with self._lock:
            points = self._get_recommendation_candidates() if arm_features is None else arm_features
            mean, _, low, high = self._predict_with_interval(points)
        index = int(np.lexsort((mean, low))[-1] if arm_features is None else np.argmax(mean))
        return Recommendation(
            x=self._domain.to_action(np.array(points[index])),
            value=float(mean[index]),
            low=float(low[index]),
            high=float(high[index]),
            arm=index if self.space.has_arms else None,
        )
