import numpy as np
import pytest

from fastbandit._core.gp.posterior import Posterior
from tests.support.assertions import assert_same_state
from tests.support.kernel_cases import ARMS, PARAMETERS, compute_exact_posterior, get_cached_prediction

RIDGE = 0.05


def make_posterior():
    return Posterior(PARAMETERS["kernel"]._compile(2), RIDGE)


def add_reward(posterior, point, reward, count=1):
    posterior.add_observations(point[None], np.array([count], float), np.array([count * reward], float))


@pytest.mark.parametrize("sync_interval", [1, 5, 100], ids=["single updates", "batches", "refactorization"])
def test_cached_prediction_matches_exact_posterior(sync_interval):
    rng = np.random.default_rng(0)
    inputs = rng.choice(rng.random((70, 2)), 200)  # repeats, and enough distinct points to reallocate twice
    rewards = rng.normal(size=200)
    posterior = make_posterior()
    posterior.set_test_points(ARMS.features)
    for count in range(1, 201):
        add_reward(posterior, inputs[count - 1], rewards[count - 1])
        if count % sync_interval == 0:
            *expected, log_det = compute_exact_posterior(
                inputs[:count], rewards[:count], RIDGE, ARMS.features
            )
            np.testing.assert_allclose(get_cached_prediction(posterior), expected, rtol=0, atol=1e-10)
            assert posterior.log_det_ratio == pytest.approx(log_det)
    assert posterior.point_count == len(np.unique(inputs, axis=0))


def test_negative_count_removes_observation():
    posterior = make_posterior()
    posterior.set_test_points(ARMS.features)
    for index, reward, count in [(0, 1.0, 1), (1, 0.5, 1), (0, 3.0, 1), (0, 3.0, -1)]:
        add_reward(posterior, ARMS.features[index], reward, count)
        posterior.sync()
    expected = compute_exact_posterior(ARMS.features[:2], [1.0, 0.5], RIDGE, ARMS.features)[:2]
    np.testing.assert_allclose(get_cached_prediction(posterior), expected, rtol=0, atol=1e-12)


def test_predict_includes_unsynced_rewards_and_changes_no_state():
    posterior = make_posterior()
    add_reward(posterior, ARMS.features[0], 1.0)
    state = posterior.get_state()
    mean, std, log_det_ratio = posterior.predict(ARMS.features[:1])
    expected = [1 / (1 + RIDGE), np.sqrt(RIDGE / (1 + RIDGE)), np.log(1 + 1 / RIDGE)]
    assert [*mean, *std, log_det_ratio] == pytest.approx(expected)
    assert_same_state(posterior.get_state(), state)
