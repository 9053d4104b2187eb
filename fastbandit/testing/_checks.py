"""A conformance kit for policies, built-in or your own."""

import copy
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastbandit._core.interface.trial import Trial
from fastbandit._environment.environment import Environment
from fastbandit._policies.base import Policy
from fastbandit._simulation.simulate import simulate
from fastbandit._typing import FloatArray
from fastbandit.testing._driver import PolicyDriver

__all__ = ["check_policy"]


def check_policy(make_policy: Callable[..., Policy] | Policy, *, rounds: int = 60) -> None:
    """Check the ask/tell contract and the handling of bad input. Raises AssertionError on a breach.

    `make_policy(rng=...)` returns a new policy; a policy that is given instead is copied. Rewards are
    0 or 1, and the longest check plays about 8 x `rounds` rounds.
    """

    def player() -> PolicyDriver:
        return PolicyDriver(
            copy.deepcopy(make_policy) if isinstance(make_policy, Policy) else make_policy(rng=0)
        )

    for check in _CHECKS:
        try:
            check(player, rounds)
        except Exception as error:
            raise AssertionError(f"the check that {check.__doc__} failed: {error!r}") from error


_NewPlayer = Callable[[], PolicyDriver]


def _expect(condition: Any, complaint: str) -> None:
    if not np.all(condition):
        raise AssertionError(complaint)


def _expect_same_future(first: PolicyDriver, second: PolicyDriver, rounds: int) -> None:
    _expect(np.array_equal(first.run(rounds), second.run(rounds)), "the later actions differ")


@contextmanager
def _refused(what: str) -> Iterator[None]:
    try:
        yield
    except ValueError, TypeError:
        return
    raise AssertionError(f"{what} was accepted")


def _check_actions(new: _NewPlayer, rounds: int) -> None:
    """actions belong to the space"""
    player = new()
    space = player.space
    for _ in range(rounds):
        trial = player.ask()
        if not space.has_arms:
            point = np.array(list(trial.x.values()) if space.names else trial.x)
            _expect((space.bounds[:, 0] <= point) & (point <= space.bounds[:, 1]), f"{trial} is outside")
            for name, axis in space.axes.items() if isinstance(space.axes, dict) else ():
                _expect(type(trial.x[name]) is (int if axis.is_discrete else float), "wrong type")
        else:
            rows: Any = player.make_arm_features() if space.has_varying_arms else space.features
            _expect(trial.x == rows[trial.arm], f"{trial} does not have its arm's features")
        player.policy.tell(trial, player.compute_reward(trial.x))


def _check_seeding(new: _NewPlayer, rounds: int) -> None:
    """one seed gives one sequence of actions"""
    _expect_same_future(new(), new(), rounds)


def _check_late_rewards(new: _NewPlayer, rounds: int) -> None:
    """rewards may come late, in any order, or never"""
    player, rng = new(), np.random.default_rng(0)
    waiting: list[Trial] = []
    for step in range(4 * rounds):
        if step < 3 * rounds and rng.random() < 0.65:
            waiting.append(player.ask())
        elif waiting:
            trial = waiting.pop(rng.integers(len(waiting)))
            if step % 4:
                player.policy.tell(trial if step % 2 else trial.id, player.compute_reward(trial.x))
            else:
                player.policy.cancel(trial)
        _expect([t.id for t in player.policy.pending] == [t.id for t in waiting], "pending is wrong")
    player.run(rounds)


def _check_refusals(new: _NewPlayer, rounds: int) -> None:
    """bad input is refused and changes nothing"""
    player, twin = new(), new()
    policy, dim = player.policy, player.space.dim
    for each in (player, twin):
        each.run(rounds)
    trial, foreign = player.ask(), twin.ask()
    reward: Any
    for reward in (np.nan, np.inf, -np.inf, None, "1", [0, 1], np.zeros(2), 1j):
        with _refused(f"the reward {reward!r}"):
            policy.tell(trial, reward)
        with _refused(f"the observed reward {reward!r}"):
            policy.observe(trial.x, reward)
    for x in (np.full(dim, np.nan), np.zeros(dim + 1), "x", None):
        with _refused(f"the action {x!r}"):
            policy.observe(x, 1)
    for features in (np.full((2, dim), np.nan), np.zeros((2, dim + 1)), np.zeros((0, dim)), "x"):
        with _refused(f"the features {features!r}"):
            policy.ask(features)
    stranger: Any
    for stranger in (foreign, foreign.id, "nonsense", 0):
        with _refused("another policy's trial"):
            policy.tell(stranger, 1)
    policy.tell(trial, 1)
    twin.policy.tell(foreign, 1)
    with _refused("a second reward"):
        policy.tell(trial, 1)
    with _refused("cancelling a closed trial"):
        policy.cancel(trial)
    _expect_same_future(player, twin, rounds)


def _check_input_forms(new: _NewPlayer, rounds: int) -> None:
    """lists, strided and read-only arrays and other number types act like clean arrays"""
    player, twin = new(), new()
    for kind in (int, bool, np.float32, np.int64, np.array):
        trial, other = player.ask(), twin.ask()
        point = player.to_point(trial.x)
        trial.x.clear() if isinstance(trial.x, dict) else trial.x.fill(np.nan)
        player.policy.tell(trial, kind(1))
        twin.policy.tell(other, 1.0)
        strided = np.repeat(point, 2)[::2]
        strided.flags.writeable = False
        for form in (point.tolist(), strided, point):
            twin.policy.observe(point.copy(), 0.0)
            player.policy.observe(form, kind(0))
        _expect(point == twin.to_point(other.x), "the caller's array was changed")
        point.fill(np.nan)
    _expect_same_future(player, twin, rounds)


def _check_queries(new: _NewPlayer, rounds: int) -> None:
    """recommend, predict and interval are consistent and change no state"""
    player, twin = new(), new()
    for _ in range(4):
        player.run(rounds // 4)
        twin.run(rounds // 4)
        if best := player.recommend():
            _expect(best.low <= best.value <= best.high, f"{best} is outside its own interval")
            _expect_sound_model(player, player.to_point(best.x))
    _expect_same_future(player, twin, rounds)


def _expect_sound_model(player: PolicyDriver, point: FloatArray) -> None:
    policy: Any = player.policy
    if hasattr(policy, "predict"):
        (mean, std), (low, high) = policy.predict([point]), policy.interval([point])
        _expect(np.isfinite([mean, std]) & (std >= 0), f"predict gave {mean} and {std}")
        _expect((low <= mean) & (mean <= high), f"{mean} is outside [{low}, {high}]")


def _check_repeats(new: _NewPlayer, rounds: int) -> None:
    """one point may be seen many times, and then another right beside it"""
    player = new()
    [point] = player.run(1)
    for repeat in range(10_000):
        player.policy.observe(point, repeat % 2)
    step = np.full(len(point), 1e-12)
    if not player.space.has_arms:
        inwards = np.where(point < player.space.bounds.mean(axis=1), 1, -1)
        step *= inwards * ~player.space._is_discrete
    player.policy.observe(point + step, 1)
    _expect_sound_model(player, point)
    player.run(rounds)


def _check_pickling(new: _NewPlayer, rounds: int) -> None:
    """a pickled policy goes on exactly as the original, open trials included"""
    player = new()
    player.run(rounds)
    trials = [player.ask() for _ in range(3)]
    clone = copy.copy(player)
    try:
        clone.policy = pickle.loads(pickle.dumps(player.policy))
    except pickle.PicklingError, AttributeError:  # a local class: copying takes the same route
        clone.policy = copy.deepcopy(player.policy)
    for each in (player, clone):
        each.policy.tell(trials[1].id, 1)
        each.policy.cancel(trials[0])
    _expect_same_future(player, clone, rounds)
    _expect(player.ask().id != clone.ask().id, "two copies issued the same id")


def _check_threads(new: _NewPlayer, rounds: int) -> None:
    """two threads may share a policy"""
    player = new()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(player.run, [rounds, rounds]))
    _expect(not player.policy.pending, "trials were left open")


def _check_simulation(new: _NewPlayer, rounds: int) -> None:
    """simulate plays as ask and tell do, and survives a failing objective"""
    player, twin = new(), new()
    pool = (
        np.array([player.make_arm_features(round) for round in range(rounds)])
        if player.space.has_varying_arms
        else None
    )
    env = Environment(player.space, mean=player.compute_reward, offers=pool)
    for round, x in enumerate(simulate(player.policy, env, rounds, history=True).history.x):  # type: ignore[union-attr]
        trial = twin.policy.ask(twin.make_arm_features(round))
        _expect(twin.to_point(trial.x) == x, f"round {round} differs")
        twin.policy.tell(trial, twin.compute_reward(trial.x))
    simulate(player.policy, env, rounds, delay=5)
    if pool is None:
        with _refused("a NaN from the objective"):
            simulate(player.policy, Environment(player.space, mean=lambda x: np.nan, best=None), rounds)
    _expect(not player.policy.pending, "trials were left open")
    player.run(rounds)


_CHECKS = (
    _check_actions,
    _check_seeding,
    _check_late_rewards,
    _check_refusals,
    _check_input_forms,
    _check_queries,
    _check_repeats,
    _check_pickling,
    _check_threads,
    _check_simulation,
)
