"""Saving and loading in the current format, and the rejection of corrupt files."""

import collections
import contextlib
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as sklearn_kernels

import fastbandit as fb
from tests.support.assertions import assert_same_state
from tests.support.drivers import continue_run, make_driver, make_partially_run_driver
from tests.support.policy_cases import BOX_1D, FIXED_ARMS, LINEAR_PARAMETERS, POLICIES, Greedy

MUTATION_COUNT = 25
INVALID_INTEGERS = [0, 1, 7, 2**40]
INVALID_FLOATS = [*INVALID_INTEGERS, -1, 0.5, 1e300, -1e300, np.inf, np.nan]
INVALID_NUMBER_NODES = [0, 1, -1, 3, 70, 2**62, -(2**70), 0.5, -2.0, 1e300, {"float": "inf"}]
INVALID_NODES = [*INVALID_NUMBER_NODES, True, False, None, "x", []]


def read_members(path):
    """Return the manifest and the arrays of a file."""
    arrays = dict(np.load(path))
    return json.loads(arrays.pop("manifest").tobytes()), arrays


@contextlib.contextmanager
def edit_members(path):
    manifest, arrays = read_members(path)
    yield manifest, arrays
    np.savez(path, **arrays, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8))


def resume_saved_policies(directory):
    for path in Path(directory).glob("*.npz"):
        np.save(path.with_suffix(".npy"), continue_run(fb.load(path, [Greedy])))


def test_loaded_policy_takes_same_actions_in_new_process(tmp_path):
    for name in POLICIES:
        make_partially_run_driver(name).policy.save(tmp_path / f"{name}.npz")
    code = f"from {__name__} import resume_saved_policies; resume_saved_policies({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
    for name in POLICIES:
        expected = continue_run(make_partially_run_driver(name).policy)
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), expected, name)


@pytest.mark.parametrize("name", POLICIES)
def test_save_after_load_writes_same_keys_and_values(name, tmp_path):
    make_partially_run_driver(name).policy.save(tmp_path / "first.npz")
    fb.load(tmp_path / "first.npz", Greedy).save(tmp_path / "second.npz")
    assert_same_state(read_members(tmp_path / "second.npz"), read_members(tmp_path / "first.npz"))


@pytest.mark.parametrize(
    "name", ["misspecified many arms", "meta one fine bin", "linear many arms", "corral"]
)
def test_pickling_at_any_round_preserves_actions(name):
    """Active sets, deferred updates and power series have transient state that a single copy could miss."""
    reference = make_driver(POLICIES[name](rng=1))
    driver = make_driver(POLICIES[name](rng=1))
    for _ in range(300):
        np.testing.assert_array_equal(driver.run(7), reference.run(7))
        driver.policy = pickle.loads(pickle.dumps(driver.policy))
    assert_same_state(driver.policy._get_snapshot()["engine"], reference.policy._get_snapshot()["engine"])


def test_reward_goes_to_its_trial_when_loading_breaks_tie_differently():
    policy = fb.MisspecifiedLinUCB(fb.Arms(np.eye(8)), epsilon=0.1, **LINEAR_PARAMETERS, rng=0)
    trial = policy.ask()
    snapshot = policy._get_snapshot()
    chosen_arms = set()
    for tie_break_seed in range(6):
        snapshot["engine"]["tie_break_seed"] = tie_break_seed
        policy.__setstate__(snapshot)
        policy.tell(trial.id, 1)
        assert np.flatnonzero(policy.predict(np.eye(8))[0]).tolist() == [trial.arm]
        policy.__setstate__(snapshot)
        policy._engine.rebuild_caches()  # selects the argmax again, ignoring the pending trial
        policy.cancel(trial.id)
        chosen_arms.add(policy.ask().arm)
    assert len(chosen_arms) > 1


def test_loaded_copies_issue_distinct_ids_and_accept_saved_ids(tmp_path):
    policy = POLICIES["linear"](rng=0)
    saved_id = policy.ask().id
    policy.save(tmp_path / "policy")
    first = fb.load(tmp_path / "policy")
    second = fb.load(tmp_path / "policy")
    assert len({each.ask().id for each in (policy, first, second)}) == 3
    first.tell(saved_id, 0)
    with pytest.raises(ValueError, match=r"not (open|pending)"):
        first.tell(second.pending[1].id, 0)


class ContainerStatePolicy(Greedy):
    def __init__(self):
        super().__init__(BOX_1D)
        self.containers = {
            (1, "a"): [None, True, -np.inf, 10**30, {2.5}, np.float32(3), np.arange(6).reshape(2, 3).T],
            "queue": collections.deque([1, 2], 5),
            "counts": collections.defaultdict(int, a=1),
            "axis": fb.Real(1, 2, log=True),
            "kernel": fb.kernels.Matern(1.5, [1, 2]),
        }
        self.generator = np.random.default_rng(3)
        self.inner_policy = fb.Uniform(BOX_1D, rng=0)


def test_python_policy_attributes_are_restored(tmp_path):
    policy = ContainerStatePolicy()
    policy.save(tmp_path / "policy.npz")
    loaded = fb.load(tmp_path / "policy.npz", ContainerStatePolicy)
    assert repr(loaded.containers) == repr(policy.containers)
    assert loaded.generator.random() == policy.generator.random()
    assert loaded.inner_policy.ask().x == policy.inner_policy.ask().x


def test_load_names_missing_user_class(tmp_path):
    ContainerStatePolicy().save(tmp_path / "policy.npz")
    with pytest.raises(TypeError, match=r"objects=\[ContainerStatePolicy\]"):
        fb.load(tmp_path / "policy.npz")


def test_unsupported_attribute_fails_save_and_keeps_previous_file(tmp_path):
    path = tmp_path / "policy.npz"
    policy = ContainerStatePolicy()
    policy.save(path)
    previous_bytes = path.read_bytes()
    policy.connection = object()
    with pytest.raises(TypeError, match="'connection' cannot be saved"):
        policy.save(path)
    assert path.read_bytes() == previous_bytes
    assert list(tmp_path.iterdir()) == [path]


def test_user_functions_are_matched_by_name_and_order(tmp_path):
    kernel = 2 * sklearn_kernels.RBF()
    bounds = [lambda n: n**0.5, lambda n: 3 * n**0.5]
    bases = [
        fb.GPUCB(FIXED_ARMS, kernel=kernel, **LINEAR_PARAMETERS),
        fb.LinUCB(FIXED_ARMS, **LINEAR_PARAMETERS),
        fb.LinUCB(FIXED_ARMS, **LINEAR_PARAMETERS),
    ]
    fb.RBBE(bases, noise=1, regret_bounds=[*bounds, bases[2].regret_bound]).save(tmp_path / "policy.npz")
    loaded = fb.load(tmp_path / "policy.npz", objects=[bounds[0], kernel, bounds[1]])
    assert loaded.regret_bounds == (*bounds, "own")
    assert loaded.bases[0].kernel == kernel


class UnpickleDetector:
    def __reduce__(self):
        return pytest.fail, ("load executed a pickle",)


@pytest.fixture
def policy_path(tmp_path):
    make_partially_run_driver("meta").policy.save(tmp_path / "policy.npz")
    return tmp_path / "policy.npz"


@pytest.mark.parametrize(
    "overwrite",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-100]),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(pickle.dumps(UnpickleDetector())),
        lambda path: np.savez(path, manifest=np.array([UnpickleDetector()])),
        lambda path: np.savez(path, weights=np.ones(3)),
    ],
    ids=["truncated", "empty", "pickle", "object array", "other npz"],
)
def test_load_rejects_invalid_container(policy_path, overwrite):
    overwrite(policy_path)
    with pytest.raises(ValueError, match="corrupt or is not a fastbandit file"):
        fb.load(policy_path)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("version", 99, "newer fastbandit"),
        ("version", 0, "unrecognized format"),
        ("format", "other", "unrecognized format"),
        ("kind", "checkpoint", "holds a checkpoint"),
    ],
)
def test_load_rejects_unsupported_manifest(policy_path, key, value, message):
    with edit_members(policy_path) as (manifest, _):
        manifest[key] = value
    with pytest.raises(ValueError, match=message):
        fb.load(policy_path)


def test_load_rejects_inconsistent_state(policy_path):
    with edit_members(policy_path) as (_, arrays):
        arrays["float64"].fill(-7.5)
    with pytest.raises(ValueError, match="inconsistent"):
        fb.load(policy_path)


def iterate_entries(node):
    """Yield (container, key) for every node below `node`."""
    for key in range(len(node)) if isinstance(node, list) else list(node):
        yield node, key
        if isinstance(node[key], list | dict):
            yield from iterate_entries(node[key])


def mutate_file(path, rng):
    with edit_members(path) as (manifest, arrays):
        if rng.random() < 0.5:
            for name, values in arrays.items():
                indices = rng.integers(len(values), size=rng.integers(1, 20)) if len(values) else []
                invalid_values = INVALID_FLOATS if name == "float64" else INVALID_INTEGERS
                values[indices] = rng.choice(invalid_values, len(indices))
        else:
            entries = list(iterate_entries(manifest["content"]))
            container, key = entries[rng.integers(len(entries))]
            container[key] = INVALID_NODES[rng.integers(len(INVALID_NODES))]


def run_loaded_policy(policy):
    driver = make_driver(policy)
    for trial in policy.pending:
        policy.tell(trial, 1)
    driver.run(12)
    driver.recommend()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", POLICIES)
def test_mutated_file_is_rejected_or_runs_without_crash(name, tmp_path):
    path = tmp_path / "policy.npz"
    make_partially_run_driver(name, 70).policy.save(path)
    with edit_members(path):
        pass  # rewriting alone must leave the file usable, or the mutations would test nothing
    run_loaded_policy(fb.load(path, [Greedy]))
    original_bytes = path.read_bytes()
    rejected_count = 0
    for seed in range(MUTATION_COUNT):
        path.write_bytes(original_bytes)
        mutate_file(path, np.random.default_rng(seed))
        try:
            policy = fb.load(path, [Greedy])
        except ValueError, TypeError:
            rejected_count += 1
            continue
        # Meaningless values within their valid ranges may raise later, but must not crash or hang.
        with contextlib.suppress(Exception):
            run_loaded_policy(policy)
    assert rejected_count > 0


@settings(max_examples=150)
@given(st.integers(0, 10**9))
def test_flipped_bit_is_rejected_or_has_no_effect(tmp_path_factory, seed):
    path = tmp_path_factory.getbasetemp() / "flipped.npz"
    make_partially_run_driver("linear", 5).policy.save(path)
    expected = fb.load(path).predict(FIXED_ARMS.features)
    rng = np.random.default_rng(seed)
    data = bytearray(path.read_bytes())
    data[rng.integers(len(data))] ^= 1 << rng.integers(8)
    path.write_bytes(data)
    try:
        policy = fb.load(path)
    except ValueError:
        return
    np.testing.assert_array_equal(policy.predict(FIXED_ARMS.features), expected)


def test_load_rejects_file_descriptor_and_leaves_it_open(tmp_path):
    fb.Uniform(BOX_1D).save(tmp_path / "policy.npz")
    with open(tmp_path / "policy.npz", "rb") as file:
        with pytest.raises(TypeError, match="not 'int'"):
            fb.load(file.fileno())
        assert file.read(2) == b"PK"
