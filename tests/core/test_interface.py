import gc
import math
import pickle
import weakref

import numpy as np
import pytest

import fastbandit as fb
from fastbandit._core.confidence.radius import evaluate_radius
from fastbandit._core.interface.domain import Domain
from fastbandit._core.interface.engine import Engine


class ArmRecorder(fb.Policy):
    def __init__(self, features):
        super().__init__(fb.Arms(features))
        self.arms = []

    def choose(self, features):
        return 0

    def learn(self, x, reward, arm):
        self.arms.append(arm)


def test_python_engine_looks_up_methods_at_call_time(monkeypatch):
    policy = ArmRecorder(np.eye(3))
    assert policy.ask().arm == 0
    monkeypatch.setattr(ArmRecorder, "choose", lambda self, features: 1)
    assert policy.ask().arm == 1
    policy.choose = lambda features: 2
    assert policy.ask().arm == 2


def test_python_policy_is_garbage_collected():
    reference = weakref.ref(ArmRecorder(np.eye(3)))
    gc.collect()
    assert reference() is None


def test_unpickled_python_policy_calls_its_own_methods():
    original = ArmRecorder(np.eye(3))
    restored = pickle.loads(pickle.dumps(original))
    restored.tell(restored.ask(), 1)
    assert (original.arms, restored.arms) == ([], [0])


def test_observed_features_map_to_last_equal_arm():
    rng = np.random.default_rng(0)
    features = rng.integers(-3, 4, (200, 3)) * -1.0  # has duplicates, and -0.0
    queries = rng.integers(-3, 4, (500, 3)) * 1.0
    policy = ArmRecorder(features)
    for query in queries:
        policy.observe(query, 0)
    expected = [max(np.flatnonzero((features == query).all(axis=1)), default=None) for query in queries]
    assert policy.arms == expected
    assert 100 < expected.count(None) < 400


def test_abstract_engine_and_domain_raise():
    policy = ArmRecorder(np.eye(3))
    trial = policy.ask()
    policy._engine = Engine()
    with pytest.raises(NotImplementedError, match="Engine must define cancel"):
        policy.cancel(trial)
    with pytest.raises(NotImplementedError):
        Domain().to_point([0.0])


def test_radius_equals_its_formulas():
    radius = {"constant_term": 1, "log_det_coefficient": 2, "offset": 0.5, "published_scale": 0, "delta": 0.1}
    assert evaluate_radius(radius, 4, 9) == 3.5
    expected = math.sqrt(3 * math.log(10) * math.log(4000))
    assert evaluate_radius(radius | {"published_scale": 3}, 4, 9) == pytest.approx(expected)
