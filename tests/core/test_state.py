import re
from typing import ClassVar

import numpy as np
import pytest

from fastbandit._core.common.rng import RandomStream
from fastbandit._core.common.state import Stateful, check_state, check_state_index
from fastbandit._core.ucb.active_set import ActiveSet


class Counter(Stateful):
    state_fields: ClassVar = {"count": "count"}

    def __init__(self, count):
        self.count = count


class Model(Stateful):
    state_type = "model"
    state_fields: ClassVar = {
        "scale": "scale_attribute",
        "weights": "weights",
        "history": "history",
        "counter": "counter",
        "counters": "counters",
    }
    variable_length_fields = ("history",)

    def __init__(self, value):
        self.scale_attribute = float(value)
        self.weights = np.full(2, float(value))
        self.history = np.full((value, 3), value, np.int64)
        self.counter = Counter(value)
        self.counters = (Counter(value + 1), Counter(value + 2))
        self.rebuild_caches()

    def rebuild_caches(self):
        self.weight_sum = self.weights.sum()


EXPECTED_STATE = {
    "type": "model",
    "scale": 1.0,
    "weights": np.ones(2),
    "history": np.ones((1, 3), np.int64),
    "counter": {"count": 1},
    "counters": [{"count": 2}, {"count": 3}],
}


def test_get_state_uses_literal_keys_and_tags_only_typed_classes():
    np.testing.assert_equal(Model(1).get_state(), EXPECTED_STATE)


def test_set_state_restores_all_fields_and_rebuilds_caches():
    model = Model(5)
    model.set_state(dict(reversed(EXPECTED_STATE.items())))
    np.testing.assert_equal(model.get_state(), EXPECTED_STATE)
    assert model.weight_sum == 2


def test_state_shares_no_memory_with_source_or_target():
    source = Model(1)
    target = Model(2)
    state = source.get_state()
    target.set_state(state)
    state["weights"][:] = 9
    assert source.weights.tolist() == target.weights.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": "other"}, "type must be 'model', got 'other'"),
        ({"extra": 0}, "missing=[] and unexpected=['extra']"),
        ({"counter": {}}, "missing=['count']"),
        ({"counter": {"type": "counter", "count": 1}}, "unexpected=['type']"),
        ({"counter": 3}, "expected a dict with the keys ['count'], got 3"),
        ({"counter": {"count": True}}, "count must have type int, got True"),
        ({"counters": [{"count": 2}]}, "model.counters must have length 2, got 1"),
        ({"scale": 1}, "model.scale must have type float, got 1"),
        ({"scale": float("nan")}, "model.scale must not be NaN"),
        ({"weights": [1.0, 1.0]}, "model.weights must have type ndarray, got [1.0, 1.0]"),
        ({"weights": np.ones(2, np.float32)}, "model.weights must have dtype float64, got float32"),
        ({"weights": np.ones(3)}, "model.weights must have shape (2,), got (3,)"),
        ({"weights": np.array([1, np.nan])}, "model.weights must not hold NaN"),
        ({"history": np.ones((7, 2), np.int64)}, "model.history must have shape (7, 3), got (7, 2)"),
        ({"history": np.ones((), np.int64)}, "model.history must have shape (1, 3), got ()"),
    ],
)
def test_set_state_error_names_key_and_value(change, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Model(1).set_state(EXPECTED_STATE | change)


def test_check_state_reports_first_invalid_item():
    counts = np.array([[1, -2], [-3, 4]])
    with pytest.raises(ValueError, match=r"counts must be positive, got -2$"):
        check_state(counts > 0, "counts must be positive", counts)


@pytest.mark.parametrize(
    ("value", "reported"), [(0, "0"), (4, "4"), (1.5, "1.5"), (np.nan, "nan"), (np.array([1, 3, 7]), "7")]
)
def test_check_state_index_accepts_only_integers_in_half_open_range(value, reported):
    check_state_index(np.array([1.0, 3.0]), 4, "arm", start=1)
    with pytest.raises(ValueError, match=re.escape(f"arm must be an integer in [1, 4), got {reported}")):
        check_state_index(value, 4, "arm", start=1)


def test_restored_random_stream_continues_with_its_buffered_output():
    source = RandomStream(0)
    source.generator.random(dtype=np.float32)  # leaves half of a 64-bit output in the buffer
    target = RandomStream(1)
    target.set_state(source.get_state())
    assert target.generator.random(3, np.float32).tolist() == source.generator.random(3, np.float32).tolist()
    assert target.draw_seed() == source.draw_seed()


@pytest.mark.parametrize("change", [{"size": 0}, {"size": 4}, {"active_indices": np.array([0, 1, 3])}])
def test_active_set_rejects_out_of_range_indices(change):
    active_set = ActiveSet(np.eye(3))
    [key] = change
    with pytest.raises(ValueError, match=f"active_set.{key} must be an integer in"):
        active_set.set_state(active_set.get_state() | change)
