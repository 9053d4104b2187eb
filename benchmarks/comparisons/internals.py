"""Every access of the comparisons to fastbandit's private names."""

from contextlib import contextmanager
from unittest import mock

import numpy as np

from benchmarks.comparisons.measure import measure_seconds
from fastbandit._simulation.run_checkpoint import RunCheckpoint


def get_bin_sizes(policy):
    """Return the numbers of candidates, features and pulled candidates per bin, the last averaged by pull."""
    engine = getattr(policy, "_epoch_policy", policy)._engine
    candidate_count, feature_count = engine.partition.features.shape
    pulled_counts = np.count_nonzero(engine.reward_counts, axis=1)
    pulled_count = np.average(pulled_counts, weights=engine.count_observations())
    return candidate_count, feature_count, pulled_count


def get_posterior_sizes(policy):
    """Return the numbers of distinct training points and of test points in a policy's posterior."""
    posterior = policy._engine.posterior
    return posterior.point_count, posterior.test_point_count


def get_ridge(policy):
    """Return the ridge that a kernel policy uses, also when it is the default."""
    return policy._engine.posterior.ridge


@contextmanager
def record_checkpoint_durations():
    """Yield a list that receives the duration in seconds of each checkpoint that `simulate` writes."""
    durations = []
    save = RunCheckpoint.save

    def save_and_record(checkpoint):
        durations.append(measure_seconds(save, lambda: checkpoint, repeats=1))

    with mock.patch.object(RunCheckpoint, "save", save_and_record):
        yield durations
