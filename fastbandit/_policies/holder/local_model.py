"""The misspecified linear model of one bin: its ridge, radius, engine and regret bound.

Notation: the mean reward at features x is within epsilon of x'theta. The design matrix is
A = ridge * I + sum of x x' over the observations, and its *log-determinant ratio* is ln det(A / ridge).
`docs/algorithms/holder.md` derives the radius and the regret bound.
"""

import math
from dataclasses import dataclass
from functools import partial

from fastbandit._confidence.radius import Radius, compute_default_ridge
from fastbandit._confidence.regret_bounds import compute_max_log_det_ratio, compute_ucb_regret_bound
from fastbandit._core.engines.holder.corner_relaxation import CornerRelaxationEngine
from fastbandit._core.engines.holder.engine import MisspecifiedEngine
from fastbandit._core.engines.holder.partition import Partition
from fastbandit._core.engines.holder.screened import ScreenedEngine
from fastbandit._core.ucb.active_set import SCREENING_MIN_SIZE
from fastbandit._serialization.derived_values import DerivedValues
from fastbandit._typing import FloatArray
from fastbandit._utils.validation import check_positive, check_type

# The constants of radius="published". Both affect actions.
PUBLISHED_RIDGE = 1.0
PUBLISHED_RADIUS_FACTOR = 128  # multiplies noise^2 * feature_count under the square root

check_flag = partial(check_type, cls=bool, description="a bool")


@dataclass(frozen=True, slots=True, kw_only=True)
class LocalModel:
    """The constants of misspecified linear UCB, which are the same in each of `bin_count` bins."""

    bin_count: int
    feature_count: int
    max_feature_norm: float
    epsilon: float
    ridge: float
    radius: Radius
    is_relaxed: bool  # whether a bin's corners are searched through the relaxation

    def build_engine(
        self,
        partition: Partition,
        derived: DerivedValues,
        *,
        feature_transforms: FloatArray,
        reward_offset: float,
        pulls_each_bin_first: bool,
        tie_break_seed: int,
    ) -> MisspecifiedEngine:
        """Return an engine without observations.

        The ridge applies to the partition's features after multiplication by `feature_transforms`, which is
        one square matrix, or one for each bin.
        """
        return self._select_engine_class(partition, derived)(
            partition,
            inverse_sqrts=feature_transforms / math.sqrt(self.ridge),
            epsilon=self.epsilon,
            reward_offset=reward_offset,
            radius=self.radius._asdict(),
            pulls_each_bin_first=pulls_each_bin_first,
            tie_break_seed=tie_break_seed,
        )

    def _select_engine_class(self, partition: Partition, derived: DerivedValues) -> type[MisspecifiedEngine]:
        if self.is_relaxed:
            return CornerRelaxationEngine
        uses_screening = partition.bin_count == 1 and derived.resolve(
            "uses_screening", lambda: partition.features.size > SCREENING_MIN_SIZE, check_flag
        )
        return ScreenedEngine if uses_screening else MisspecifiedEngine

    def compute_regret_bound(
        self,
        round_count: float,
        max_gap: float,
        *,
        is_warm_started: bool = False,
        discretization_error: float = 0,
    ) -> float:
        """Return a bound on the regret of `round_count` rounds, each of whose regret is at most `max_gap`.

        After a warm start the misspecification sum has an exact part and an off-grid part, which doubles the
        term under its square root. `discretization_error` is the gap of the best candidate.
        """
        bin_log_det_ratio = self._compute_max_log_det_ratio(round_count)
        total_log_det_ratio = self.bin_count * self._compute_max_log_det_ratio(round_count / self.bin_count)
        mean_sum_bound = math.sqrt((1 + is_warm_started) * bin_log_det_ratio / (2 * math.log(2)))
        misspecification_regret = 2 * self.epsilon * round_count * (1 + mean_sum_bound)
        radius = self.radius.evaluate(bin_log_det_ratio)
        noise_regret = compute_ucb_regret_bound(round_count, total_log_det_ratio, radius, max_gap)
        relaxation_factor = math.sqrt(self.feature_count) if self.is_relaxed else 1
        candidate_regret = relaxation_factor * (noise_regret + misspecification_regret)
        return min(candidate_regret + discretization_error * round_count, max_gap * round_count)

    def _compute_max_log_det_ratio(self, round_count: float) -> float:
        return compute_max_log_det_ratio(round_count, self.feature_count, self.max_feature_norm, self.ridge)


def make_local_model(
    derived: DerivedValues,
    *,
    noise: float,
    norm_bound: float,
    epsilon: float,
    delta: float,
    ridge: float | None,
    radius: str | float,
    feature_count: int,
    max_feature_norm: float,
    bin_count: int = 1,
    is_relaxed: bool = False,
) -> LocalModel:
    """Return the model for a policy's arguments `ridge` and `radius`. The bins share `delta` equally."""
    bin_delta = delta / bin_count
    if radius == "published":
        ridge = ridge or PUBLISHED_RIDGE
        scale = PUBLISHED_RADIUS_FACTOR * noise**2 * feature_count
        model_radius = Radius(0, 0, 0, published_scale=scale, delta=bin_delta)
    else:
        compute_ridge = partial(compute_default_ridge, noise, norm_bound, feature_count, max_feature_norm)
        ridge = ridge or derived.resolve("ridge", compute_ridge, check_positive)
        model_radius = Radius.from_option(radius, noise, norm_bound, ridge, bin_delta)
    return LocalModel(
        bin_count=bin_count,
        feature_count=feature_count,
        max_feature_norm=max_feature_norm,
        epsilon=epsilon,
        ridge=ridge,
        radius=model_radius,
        is_relaxed=is_relaxed,
    )
