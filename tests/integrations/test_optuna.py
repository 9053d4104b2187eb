import pickle

import numpy as np
import optuna
import pytest
from optuna.testing import pytest_samplers

from fastbandit.integrations.optuna import BanditSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)

OPTIMAL_X = 0.3


class TestOptunaConformance(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.SingleOnlySamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return lambda: BanditSampler(seed=0)


def make_noisy_quadratic(sign=1, should_fail=lambda x: False):
    rng = np.random.default_rng(0)

    def evaluate_trial(trial):
        x = trial.suggest_float("x", -1, 1)
        n = trial.suggest_int("n", 0, 20, step=2)
        if should_fail(x):
            raise RuntimeError
        return sign * ((x - OPTIMAL_X) ** 2 + (n - 6) ** 2 / 100 + rng.normal(0, 0.05))

    return evaluate_trial


def compute_recent_error(study, trial_count=30):
    """Return the median distance of x from its optimum in the last `trial_count` trials."""
    return np.median([abs(trial.params["x"] - OPTIMAL_X) for trial in study.trials[-trial_count:]])


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_sampler_converges_in_both_directions(direction, sign):
    study = optuna.create_study(sampler=BanditSampler(seed=0), direction=direction)
    study.optimize(make_noisy_quadratic(sign), 200)
    assert study.sampler.recommend(study) == pytest.approx({"x": OPTIMAL_X, "n": 6}, abs=0.12)
    assert compute_recent_error(study) < 0.2


def test_sampler_avoids_region_where_trials_fail():
    study = optuna.create_study(sampler=BanditSampler(seed=0))
    study.optimize(make_noisy_quadratic(should_fail=lambda x: x < -0.4), 200, catch=RuntimeError)
    failure_count = sum(trial.state == optuna.trial.TrialState.FAIL for trial in study.trials)
    assert 0 < failure_count < 50
    assert compute_recent_error(study) < 0.2
    study.sampler.recommend(study)  # synchronizes the last trial
    assert not study.sampler._adapter.policy.pending


def test_sampler_learns_from_stored_trials_of_resumed_study():
    options = {"study_name": "resumed", "storage": optuna.storages.InMemoryStorage()}
    original_study = optuna.create_study(sampler=BanditSampler(seed=0), **options)
    original_study.enqueue_trial({"x": 0.9})
    original_study.optimize(make_noisy_quadratic(), 150)
    for sampler in (BanditSampler(seed=1), pickle.loads(pickle.dumps(original_study.sampler))):
        resumed_study = optuna.load_study(sampler=sampler, **options)
        assert sampler.recommend(resumed_study)["x"] == pytest.approx(OPTIMAL_X, abs=0.12)
        resumed_study.optimize(make_noisy_quadratic(), 40)
        assert compute_recent_error(resumed_study, 40) < 0.25


def test_sampler_learns_from_all_hyperband_brackets():
    evaluate_quadratic = make_noisy_quadratic()

    def evaluate_trial(trial):
        value = evaluate_quadratic(trial)
        trial.report(value, 0)
        trial.should_prune()  # initializes the brackets
        return value

    pruner = optuna.pruners.HyperbandPruner(min_resource=1, max_resource=9)
    study = optuna.create_study(study_name="brackets", sampler=BanditSampler(seed=0), pruner=pruner)
    study.optimize(evaluate_trial, 200)
    assert study.sampler.recommend(study)["x"] == pytest.approx(OPTIMAL_X, abs=0.12)
    assert not study.sampler._adapter.policy.pending


@pytest.mark.parametrize("reuses_storage", [False, True])
def test_sampler_resets_when_study_name_is_reused(reuses_storage):
    sampler = BanditSampler(seed=0)
    storage = optuna.storages.InMemoryStorage()
    for center in (0.3, -0.6):
        study = optuna.create_study(study_name="reused", sampler=sampler, storage=storage)
        study.optimize(lambda trial, center=center: (trial.suggest_float("x", -1, 1) - center) ** 2, 40)
        assert sampler.recommend(study)["x"] == pytest.approx(center, abs=0.1)
        optuna.delete_study(study_name="reused", storage=storage)
        storage = storage if reuses_storage else optuna.storages.InMemoryStorage()


def test_fallback_samples_first_trial_and_categorical_parameters():
    sampled_names = []

    class RecordingSampler(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            sampled_names.append(name)
            return super().sample_independent(study, trial, name, distribution)

    study = optuna.create_study(sampler=BanditSampler(fallback=RecordingSampler()))
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1) + trial.suggest_categorical("c", [0, 1]), 5)
    assert sampled_names == ["x"] + ["c"] * 5


def test_recommend_rejects_study_without_completed_trials():
    study = optuna.create_study(study_name="empty", sampler=BanditSampler())
    with pytest.raises(ValueError, match="study 'empty' has no completed trial"):
        study.sampler.recommend(study)
