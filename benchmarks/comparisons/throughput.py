"""Every policy through every interface, at a typical size and at a large size."""

import inspect
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import fastbandit as fb
from benchmarks.comparisons.internals import get_bin_sizes, get_posterior_sizes
from benchmarks.comparisons.measure import format_duration, format_row, measure_round_seconds, measure_seconds
from benchmarks.comparisons.throughput_cases import SEED, generate_cases

TIME_COLUMNS = [
    "Reference cost",
    "`simulate`",
    "Python objective",
    "`maximize`",
    "ask + tell",
    "1e4 pending",
    "`observe`",
    "`predict`",
    "save + load",
    "Command",
]
COLUMNS = ["Policy", "Rounds", "Overhead ratio", *TIME_COLUMNS]
PENDING_COUNT = 10**4
POINT_COUNT = 1000  # for `observe` and `predict`
MAX_SECONDS_FOR_PENDING = 4e-4  # per round; slower policies would take minutes with PENDING_COUNT trials


def count_multiplications(policy, varying_arm_count):
    """Return the multiplications per round of the direct algorithm with full caching, at the current size."""
    dim = policy.space.dim
    if isinstance(policy, fb.UCBMeta | fb.MisspecifiedLinUCB):
        candidate_count, feature_count, pulled_count = get_bin_sizes(policy)
        return 3 * feature_count**2 + candidate_count * (feature_count + pulled_count)
    if isinstance(policy, fb.MEstimatorUCB):
        return 3 * dim**2 + (varying_arm_count * dim**2 or policy.space.features.size)
    if isinstance(policy, fb.GPUCB | fb.SupKernelUCB):
        point_count, test_point_count = get_posterior_sizes(policy)
        return point_count * (point_count + test_point_count)
    if hasattr(policy, "bases"):
        most_pulled_base = policy.bases[np.argmax(policy.plays)]
        return len(policy.bases) + count_multiplications(most_pulled_base, varying_arm_count)
    return 0


def measure_reference_cost(env, policy):
    """Return the time of a round of `Uniform` plus that of the policy's multiplications in BLAS."""
    multiplication_count = count_multiplications(policy, 0 if env.offers is None else env.offers.shape[1])
    row_count = max(int(multiplication_count) // 256, 128)  # enough rows to amortize the call
    matrix = np.ones((row_count, 256))
    vector = np.ones(256)
    product_seconds = measure_seconds(lambda _: matrix @ vector, repeats=20)
    uniform_seconds = measure_round_seconds(partial(fb.Uniform, env.space), env, 10**5)
    return uniform_seconds + product_seconds * multiplication_count / matrix.size


def format_toml(value):
    """Format `value` as inline TOML. A policy or kernel becomes the table that constructs it."""
    if isinstance(value, fb.Policy | fb.kernels.Kernel):
        names = [name for name in inspect.signature(type(value)).parameters if name not in ("space", "rng")]
        table = {"type": type(value).__name__}
        if "horizon" in names:
            table["horizon"] = "unknown"
        table |= {name: item for name in names if (item := getattr(value, name)) is not None}
        return format_toml(table)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {format_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(format_toml, value))}]"
    return json.dumps(value)


def measure_command(case, directory):
    """Return the time of `fastbandit run`, from starting Python to writing the plot."""
    experiment = {
        "horizon": case.round_count,
        "replicates": 1,
        "seed": SEED,
        "problem": case.problem_table,
        "policies": {"timed": case.make_policy()},
    }
    path = Path(directory, "case.toml")
    path.write_text("\n".join(f"{name} = {format_toml(value)}" for name, value in experiment.items()))
    command = [sys.executable, "-m", "fastbandit", "run", path, "--output", directory]
    return measure_seconds(lambda _: subprocess.run(command, check=True, capture_output=True), repeats=1)


def measure_case(case):
    """Return the seconds for each entry of `TIME_COLUMNS` that applies to `case`."""
    make_policy, env, round_count, _ = case
    trained_policy = make_policy()
    history = fb.simulate(trained_policy, env, round_count, history=True, rng=0).history
    arm_sets = [None] if env.offers is None else list(env.offers)
    rewards = history.reward.tolist()
    points = history.x[-POINT_COUNT:].copy()

    def make_objective():
        """Return an objective that repeats the recorded rewards, so that only the call is timed."""
        stream = iter(rewards)
        return lambda x: next(stream)

    def run_python_objective(policy):
        fb.simulate(policy, fb.Environment(env.space, mean=make_objective(), best=None), round_count)

    def run_maximize(policy):
        fb.maximize(make_objective(), env.space, horizon=round_count, policy=policy)

    def run_ask_tell(policy):
        for t, reward in enumerate(rewards):
            trial = policy.ask(arm_sets[t % len(arm_sets)])
            policy.tell(trial, reward if trial.x is not None else 0)  # `trial.x` is built on first access

    def run_pending(policy):
        trials = [policy.ask(arm_sets[t % len(arm_sets)]) for t in range(PENDING_COUNT)]
        for trial, reward in zip(trials, np.resize(history.reward, PENDING_COUNT).tolist(), strict=True):
            policy.tell(trial, reward)
        policy.ask(arm_sets[0])  # applies the deferred updates

    def run_observe(policy):
        for x, reward in zip(points, rewards[-POINT_COUNT:], strict=True):
            policy.observe(x, reward)
        policy.ask(arm_sets[0])  # applies the deferred updates

    def save_and_load(path):
        trained_policy.save(path)
        fb.load(path)

    seconds = {
        "Reference cost": measure_reference_cost(env, trained_policy),
        "`simulate`": measure_round_seconds(make_policy, env, round_count, repeats=1),
    }
    for column, run, count, is_applicable in [
        ("Python objective", run_python_objective, round_count, env.offers is None),
        ("`maximize`", run_maximize, round_count, isinstance(env.space, fb.Box)),
        ("ask + tell", run_ask_tell, round_count, True),
        ("1e4 pending", run_pending, PENDING_COUNT, seconds["`simulate`"] < MAX_SECONDS_FOR_PENDING),
        ("`observe`", run_observe, len(points), True),
    ]:
        if is_applicable:
            seconds[column] = measure_seconds(run, make_policy, repeats=1) / count
    if hasattr(trained_policy, "predict"):
        seconds["`predict`"] = measure_seconds(trained_policy.predict, lambda: points, 2) / len(points)
    with tempfile.TemporaryDirectory() as directory:
        seconds["save + load"] = measure_seconds(save_and_load, lambda: Path(directory, "policy"), repeats=1)
        seconds["Command"] = measure_command(case, directory)
    return seconds


def generate_rows():
    results = []
    for name, case in generate_cases():
        seconds = measure_case(case)
        overhead_ratio = seconds["`simulate`"] / seconds["Reference cost"]
        durations = [format_duration(seconds[column]) if column in seconds else "" for column in TIME_COLUMNS]
        results.append((overhead_ratio, [name, f"{case.round_count:,}", f"{overhead_ratio:.2g}", *durations]))
    for _, cells in sorted(results, reverse=True):
        yield format_row(cells)
