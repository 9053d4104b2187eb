"""Converters for the version 2 states of the simulation loop and of checkpoints."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type State = dict[str, Any]

# Version 2 identified an objective of the library by the name of its private Numba function.
OBJECTIVE_NAMES = {
    "_waves": "cosine_sum",
    "_bumps": "bump_sum",
    "_score": "linear",
    "_probability": "logistic",
    "_rate": "poisson",
    "reward": "normalized_cost",
}

# Version 2 recorded totals at the distinct values of round(10 ** (i / 25)) below the horizon, and at it.
RECORDED_ROUNDS_PER_DECADE = 25
DECADE_COUNT = 16  # the horizon was at most 2 ** 53

# A record was a row of floats: the arm, the reward, the action, and outside the history the trial metadata.
ARM_COLUMN = 0
REWARD_COLUMN = 1
ACTION_COLUMN = 2


def _compute_log_spaced_rounds() -> NDArray[np.int64]:
    steps = np.arange(DECADE_COUNT * RECORDED_ROUNDS_PER_DECADE)
    return np.unique(np.round(10 ** (steps / RECORDED_ROUNDS_PER_DECADE)).astype(np.int64))


def _split_records(records: NDArray[np.float64], action_end: int) -> State:
    arms = records[:, ARM_COLUMN]
    if not np.all((arms == np.floor(arms)) & (np.abs(arms) <= 2**53)):
        raise ValueError("the arm of a saved round is not an integer")
    return {
        "arm": arms.astype(np.int64),
        "reward": records[:, REWARD_COLUMN],
        "action": records[:, ACTION_COLUMN:action_end],
    }


def _convert_loop(state: State) -> State:
    ring_buffer = state["records"]
    if not 0 <= state["played"] - state["told"] < len(ring_buffer):
        raise ValueError(f"told={state['told']} is inconsistent with played={state['played']}")
    pending = ring_buffer[np.arange(state["told"], state["played"]) % len(ring_buffer)]
    action_end = state["kept"].shape[1]
    regrets = state["regrets"][:-1]  # the last entry, at the horizon, duplicates the running total
    return {
        "type": "simulation_loop",
        "round_count": state["played"],
        "total_regret": state["regret"],
        "total_reward": state["reward"],
        "totals": {
            "round": _compute_log_spaced_rounds()[: len(regrets)],
            "regret": regrets,
            "reward": state["rewards"][:-1],
        },
        "pending": _split_records(pending, action_end) | {"trial_metadata": pending[:, action_end:]},
        "history": _split_records(state["kept"], action_end),
        "noise_stream": state["stream"],
    }


def _convert_simulation(state: State) -> State:
    return {
        "type": "simulation",
        "loop": state["loop"],
        "arm_set_stream": state["offers"],
        "policy": state["policy"],
    }


def _convert_finished_run(state: State) -> State:
    return {
        "type": "finished_run",
        "policy_name": state["name"],
        "replicate": state["replicate"],
        "seconds": state["seconds"],
        "regret": state["regret"],
        "reward": state["reward"],
    }


def _convert_mean(mean: Any) -> Any:
    if not isinstance(mean, dict):  # a user's function, or an array of means
        return mean
    if mean.keys() == {"function", "parameters"}:
        return {"objective": OBJECTIVE_NAMES[mean["function"][0]], "parameters": mean["parameters"]}
    if mean.keys() == {"kernel", "centres", "weights"}:
        return {
            "objective": "kernel_expansion",
            "kernel": mean["kernel"],
            "centers": mean["centres"],
            "weights": mean["weights"],
        }
    return mean


def _convert_initial_state(state: State) -> State:
    # Only a user's attributes are strings. One named "trials" or "observations" overwrote that entry, whose
    # version 3 keys are then omitted and so match any value.
    attributes = {name: value for name, value in state.items() if isinstance(value, str)}
    converted: State = {}
    if "trials" not in attributes:
        converted["trial_count"] = state["trials"]
    if "observations" not in attributes:
        converted["observation_count"], converted["observation_sum"] = state["observations"]
    return converted | {"attributes": attributes}


def _convert_fingerprint(identity: State) -> State:
    environment = identity["environment"]
    return {
        "policy": identity["policy"],
        "environment": environment | {"mean": _convert_mean(environment["mean"])},
        "horizon": identity["horizon"],
        "delay": identity["delay"],
        "history": identity["history"],
        "rng": identity["rng"],
        "policy_rng": identity["policy's rng"],
        "initial_state": [_convert_initial_state(state) for state in identity["policy at the start"]],
    }


def _convert_run_metadata(label: State) -> State:
    return {"fingerprint": _convert_fingerprint(label["identity"]), "policy_id": label["issuer"]}


def _convert_comparison_metadata(label: State) -> State:
    [horizon] = {identity["horizon"] for identity in label["runs"].values()}
    rounds = _compute_log_spaced_rounds()
    return {
        "entropy": label["entropy"],
        "recorded_rounds": [*rounds[rounds < horizon].tolist(), horizon],
        "fingerprints": {name: _convert_fingerprint(identity) for name, identity in label["runs"].items()},
    }


CONVERTERS: dict[frozenset[str], Callable[[State], State]] = {
    frozenset(
        {"played", "told", "regret", "reward", "regrets", "rewards", "records", "kept", "stream"}
    ): _convert_loop,
    frozenset({"loop", "offers", "policy"}): _convert_simulation,
    frozenset({"name", "replicate", "seconds", "regret", "reward"}): _convert_finished_run,
    frozenset({"identity", "issuer"}): _convert_run_metadata,
    frozenset({"entropy", "runs"}): _convert_comparison_metadata,
}
