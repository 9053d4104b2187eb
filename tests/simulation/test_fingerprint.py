import hashlib
from functools import partial

import numpy as np
import pytest
from numba import njit

import fastbandit as fb
from fastbandit._environment.objective import NumbaObjective
from fastbandit._simulation.fingerprint import check_fingerprint, compute_fingerprint
from tests.support.environments import PARABOLA_ENV, compute_parabola
from tests.support.policy_cases import BOX_1D, Greedy, make_ucb_meta


@pytest.mark.parametrize(
    ("change", "location"),
    [
        ({"policy": make_ucb_meta(BOX_1D, noise=0.2)(rng=0)}, "policy: noise"),
        ({"policy": make_ucb_meta(BOX_1D)(rng=1)}, "policy's rng"),
        ({"env": fb.Environment(BOX_1D, mean=np.sum, best=1, noise=PARABOLA_ENV.noise)}, "environment: mean"),
        (
            {"env": fb.Environment(BOX_1D, mean=compute_parabola, best=1, noise=fb.noise.Gaussian(1))},
            "environment: noise: scale",
        ),
        ({"horizon": 101}, "horizon"),
        ({"delay": 1}, "delay"),
        ({"history": True}, "history"),
        ({"rng": 1}, "rng"),
    ],
)
def test_checkpoint_of_different_experiment_is_rejected_and_unchanged(tmp_path, change, location):
    path = tmp_path / "run.npz"
    arguments = {"env": PARABOLA_ENV, "horizon": 100, "rng": 0, "checkpoint": path}
    fb.simulate(make_ucb_meta(BOX_1D)(rng=0), **arguments)
    expected_bytes = path.read_bytes()
    with pytest.raises(ValueError, match=rf"different experiment \({location} differs\)"):
        fb.simulate(**arguments | {"policy": make_ucb_meta(BOX_1D)(rng=0)} | change)
    assert path.read_bytes() == expected_bytes


@pytest.mark.parametrize(
    "make_objective",
    [
        lambda offset: lambda x, offset=offset: x[0] - offset,
        lambda offset: partial(lambda offset, x: x[0] - offset, offset),
    ],
)
def test_fingerprint_covers_bound_scalars(tmp_path, make_objective):
    def find_maximum(offset):
        return fb.maximize(make_objective(offset), BOX_1D, horizon=20, checkpoint=tmp_path / "run.npz").value

    assert find_maximum(0.2) == find_maximum(0.2)
    with pytest.raises(ValueError, match="argument 0 differs"):
        find_maximum(0.8)


def test_checkpoint_without_source_matches_function_with_source(tmp_path):
    def get_coordinate(x):
        return x[0]

    namespace = {}
    exec("def get_coordinate(x):\n    return x[0]", namespace)
    run_maximize = partial(fb.maximize, bounds=BOX_1D, horizon=20, checkpoint=tmp_path / "run.npz")
    expected = run_maximize(namespace["get_coordinate"]).run.reward
    np.testing.assert_array_equal(run_maximize(get_coordinate).run.reward, expected)


def test_fingerprint_covers_observations_and_user_attributes(tmp_path):
    with_observation = Greedy(BOX_1D)
    with_observation.observe([0.5], -np.pi)
    with_observation.restart(None)
    with_attribute = Greedy(BOX_1D)
    with_attribute.top = 3
    fb.simulate(Greedy(BOX_1D), PARABOLA_ENV, 10, checkpoint=tmp_path / "run.npz")
    for policy, location in [(with_observation, "observations"), (with_attribute, "top")]:
        with pytest.raises(ValueError, match=f"policy at the start: {location} differs"):
            fb.simulate(policy, PARABOLA_ENV, 10, checkpoint=tmp_path / "run.npz")


def test_library_objective_is_identified_by_literal_name_and_parameters():
    objective = NumbaObjective("linear", njit(lambda x, parameters: 0.0), [1, 2])
    objective.added_attribute = 0
    parameter_hash = hashlib.sha256(np.array([1.0, 2.0]).tobytes()).hexdigest()
    assert compute_fingerprint(objective) == {"objective": "linear", "parameters": f"(2,) {parameter_hash}"}


def test_only_keys_of_saved_fingerprint_are_compared():
    old = {"policy": {"noise": "0.1"}}
    new = {"policy": {"noise": "0.1", "added": "None"}}
    check_fingerprint("run.npz", old, new)
    with pytest.raises(ValueError, match="policy: added differs"):
        check_fingerprint("run.npz", new, old)
