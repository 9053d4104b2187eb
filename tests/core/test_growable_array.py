import re

import numpy as np
import pytest

from fastbandit._core.common.growable_array import GrowableArray, make_record_dtype
from fastbandit._serialization.migrations.v2_to_v3.common import upgrade_table

FIELDS = [("arm", np.int32), ("reward", np.float64)]
DTYPE = make_record_dtype(16, FIELDS, ("action", 2))
COLUMNS = {"arm": np.array([4, 5], np.int32), "reward": np.array([0.5, 1.5]), "action": np.eye(2)}
MATRIX_COLUMNS = {"arm": (0, "int32"), "reward": (1, "float64"), "action": (slice(2, None), "float64")}


def make_state(columns):
    return {"type": "growable_array", "records": columns}


def test_record_dtype_has_c_struct_layout():
    assert [DTYPE.fields[name][1] for name in ("arm", "reward", "action")] == [0, 8, 16]
    assert DTYPE.itemsize == 32


@pytest.mark.parametrize("vector_field", [None, ("action", 2)])
def test_record_dtype_rejects_mismatched_struct_size(vector_field):
    with pytest.raises(TypeError, match="occupy 16 bytes, but struct_size=24"):
        make_record_dtype(24, FIELDS, vector_field)


def test_growth_preserves_records_with_logarithmically_many_reallocations():
    array = GrowableArray(DTYPE)
    capacities = set()
    for index in range(1000):
        array.extend(np.array([(index, index / 2, (index, -index))], DTYPE))
        capacities.add(array.capacity)
    assert array.size == 1000
    assert array.records["arm"].tolist() == list(range(1000))
    assert array.records["action"].tolist() == [[index, -index] for index in range(1000)]
    assert len(capacities) < 15


def test_growth_beyond_memory_limit_raises_and_changes_nothing():
    array = GrowableArray(DTYPE)
    array.extend(np.ones(1, DTYPE))
    with pytest.raises(ValueError, match="the limit is 4 GiB"):
        array.extend(np.broadcast_to(np.zeros((), DTYPE), 2**28))
    assert array.records["reward"].tolist() == [1]


def test_records_of_another_dtype_are_rejected():
    reordered = np.zeros(1, [("reward", np.float64), ("arm", np.int32), ("action", np.float64, 2)])
    with pytest.raises(TypeError, match="records must be a 1-D array of dtype"):
        GrowableArray(DTYPE).extend(reordered)


def test_state_is_named_columns_in_any_order():
    array = GrowableArray(DTYPE)
    array.set_state(make_state(dict(reversed(COLUMNS.items()))))
    assert array.records[1]["arm"] == 5
    state = array.get_state()
    array.records["reward"] = 0
    np.testing.assert_equal(state, make_state(COLUMNS))


def test_empty_state_removes_all_records():
    array = GrowableArray(DTYPE)
    array.extend(np.ones(3, DTYPE))
    array.set_state(GrowableArray(DTYPE).get_state())
    assert array.size == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"extra": np.zeros(2)}, "growable_array.records must have the columns ['arm', 'reward', 'action']"),
        ({"reward": np.zeros(3)}, "must have equal lengths, got {'arm': 2, 'reward': 3, 'action': 2}"),
        ({"arm": np.zeros(2)}, "growable_array.records.arm must have dtype int32, got float64"),
        ({"action": np.zeros((2, 3))}, "growable_array.records.action must have shape (2, 2), got (2, 3)"),
        ({"reward": np.array([0, np.nan])}, "growable_array.records.reward must not hold NaN"),
    ],
)
def test_set_state_rejects_invalid_columns(change, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        GrowableArray(DTYPE).set_state(make_state(COLUMNS | change))


def test_version_2_table_loads_as_growable_array():
    array = GrowableArray(DTYPE)
    array.set_state(upgrade_table({"rows": np.array([[4, 0.5, 1, 0], [5, 1.5, 0, 1]])}, MATRIX_COLUMNS))
    np.testing.assert_equal(array.get_state(), make_state(COLUMNS))


@pytest.mark.parametrize("arm", [0.5, np.nan, 1e30])
def test_version_2_table_with_invalid_index_is_rejected(arm):
    with pytest.raises(ValueError, match=re.escape(f"the column arm must hold values of int32, got {arm}")):
        upgrade_table({"rows": np.array([[arm, 0, 0, 0]])}, MATRIX_COLUMNS)
