import csv
import random
import threading
from functools import partial

import joblib
import numpy as np
import pytest
from scipy import stats

import fastbandit as fb
from tests.support.environments import PARABOLA_ENV, POLICY_FACTORIES
from tests.support.policy_cases import BOX_1D, Greedy

GLOBAL_RNG = np.random.default_rng(0)


class StatefulObjective:
    def __init__(self):
        self.random = random.Random(0)

    def __call__(self, x):
        return self.random.random()


@pytest.mark.parametrize("extra", [{}, {"python": partial(Greedy, BOX_1D)}], ids=["threads", "processes"])
def test_results_do_not_depend_on_n_jobs_or_other_policies(extra):
    serial = fb.compare({"constant": POLICY_FACTORIES["constant"]}, PARABOLA_ENV, 3000, replicates=4, rng=5)
    parallel = fb.compare(POLICY_FACTORIES | extra, PARABOLA_ENV, 3000, replicates=4, n_jobs=2, rng=5)
    np.testing.assert_array_equal(serial.regret["constant"], parallel.regret["constant"])
    assert parallel.regret["linear"].shape == (4, len(parallel.rounds))
    assert len(set(parallel.regret["linear"][:, -1])) == 4


def test_n_jobs_defaults_to_joblib_configuration():
    threads = set()

    def make_policy(rng):
        threads.add(threading.current_thread())
        return fb.Uniform(BOX_1D, rng=rng)

    with joblib.parallel_config(n_jobs=2):
        fb.compare({"uniform": make_policy}, PARABOLA_ENV, 10)
    assert threads - {threading.main_thread()}


@pytest.mark.parametrize(
    "mean",
    [
        lambda x: sum(GLOBAL_RNG.random() for _ in x),
        lambda x, draw=GLOBAL_RNG.random: draw(),
        partial(lambda scale, distribution, x: scale * distribution.rvs(), 2, stats.norm()),
        StatefulObjective(),
    ],
)
def test_replicates_differ_when_objective_references_generator(mean):
    policies = {"constant": lambda rng: fb.Constant(BOX_1D, x=[0])}
    with pytest.warns(UserWarning, match="one at a time"):
        comparison = fb.compare(policies, fb.Environment(BOX_1D, mean=mean), 5, n_jobs=2)
    assert len(set(comparison.reward["constant"][:, -1])) == 8


@pytest.mark.filterwarnings("error::UserWarning")
def test_environment_factory_with_supplied_rng_runs_in_parallel():
    def make_env(rng):
        return fb.Environment(BOX_1D, mean=lambda x: rng.random())

    serial = fb.compare(POLICY_FACTORIES, make_env, 5, n_jobs=1, rng=0).reward["linear"]
    parallel = fb.compare(POLICY_FACTORIES, make_env, 5, n_jobs=2, rng=0).reward["linear"]
    np.testing.assert_array_equal(serial, parallel)
    assert len(set(parallel[:, -1])) == 8
    fb.compare(POLICY_FACTORIES, partial(fb.problems.random_rkhs, 1), 5, replicates=1, n_jobs=2)


def test_policies_of_one_replicate_share_environment_and_noise():
    def make_env(rng):
        mean = rng.random()
        return fb.Environment(BOX_1D, mean=lambda x: mean, noise=fb.noise.Gaussian(1))

    comparison = fb.compare(POLICY_FACTORIES, make_env, 100, replicates=3, rng=0)
    np.testing.assert_array_equal(comparison.reward["linear"], comparison.reward["constant"])
    assert comparison.regret is None


def test_failed_replicate_keeps_other_results():
    call_indices = iter(range(4))

    def make_policy(rng):
        return POLICY_FACTORIES["linear"](rng=rng, alpha=-1 if next(call_indices) == 1 else 2)

    with pytest.raises(ValueError, match="replicate 1 of 'flaky'") as caught:
        fb.compare({"flaky": make_policy}, PARABOLA_ENV, 100, replicates=4)
    assert np.isnan(caught.value.table.regret["flaky"][:, -1]).tolist() == [False, True, False, False]


def test_unpicklable_error_keeps_other_results():
    class TwoArgumentError(Exception):
        def __init__(self, resource, status):
            super().__init__(f"{resource} is {status}")

    def make_policy(rng):
        if rng.bit_generator.seed_seq.spawn_key[0] == 1:
            raise TwoArgumentError("database", "unavailable")
        return Greedy(BOX_1D, rng=rng)

    with pytest.raises(RuntimeError, match="TwoArgumentError: database is unavailable") as caught:
        fb.compare({"python": make_policy}, PARABOLA_ENV, 10, replicates=4, n_jobs=2)
    assert np.isfinite(caught.value.table.seconds["python"]).tolist() == [True, False, True, True]


def test_factory_that_reuses_policy_is_rejected():
    policy = fb.Uniform(BOX_1D)
    with pytest.raises(ValueError, match=r"must return a new policy.*10 trials"):
        fb.compare({"reused": lambda rng: policy}, PARABOLA_ENV, 10, replicates=2)


@pytest.mark.parametrize(
    ("change", "exception", "message"),
    [
        ({"policies": {}}, TypeError, "policies must be a dict"),
        ({"policies": {"instance": fb.Uniform(BOX_1D)}}, TypeError, "'instance': Uniform"),
        ({"env": None}, TypeError, "env must be"),
        ({"replicates": 0}, ValueError, "replicates"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_compare_rejects_invalid_argument(change, exception, message):
    with pytest.raises(exception, match=message):
        fb.compare(**{"policies": POLICY_FACTORIES, "env": PARABOLA_ENV, "horizon": 10} | change)


def test_band_is_t_interval_over_replicates():
    comparison = fb.compare(POLICY_FACTORIES, PARABOLA_ENV, 500, replicates=5, rng=0)
    mean, half_width = comparison.band("linear")
    expected = stats.ttest_1samp(comparison.regret["linear"][:, -1], 0).confidence_interval()
    assert (mean[-1] - half_width[-1], mean[-1] + half_width[-1]) == pytest.approx(expected)


def test_policy_names_are_not_interpreted_in_csv_or_plot(tmp_path):
    names = ["=1+1", r"_$\broken{$"]
    comparison = fb.compare(dict.fromkeys(names, POLICY_FACTORIES["linear"]), PARABOLA_ENV, 20, replicates=2)
    comparison.to_csv(tmp_path / "comparison.csv")
    rows = list(csv.DictReader((tmp_path / "comparison.csv").read_text().splitlines()))
    assert rows[0]["policy"] == "'=1+1"
    assert float(rows[-1]["regret"]) == comparison.regret[names[1]][-1, -1]
    ax = comparison.plot()
    ax.figure.savefig(tmp_path / "plot.png")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == names
