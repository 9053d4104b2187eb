"""Other libraries' optimizers, at their defaults unless stated.

Each calls `reward(point)` on the unit cube up to `horizon` times. Those of `COCO_BASELINES` return their
recommendation.
"""

import math
import warnings
from functools import partial

import nevergrad
import numpy as np
import optuna
from bayes_opt import BayesianOptimization, UtilityFunction
from cmaes import CMA
from pybads import BADS
from PyXAB.algos.VHCT import VHCT
from PyXAB.partition.BinaryPartition import BinaryPartition


def run_vhct(reward, dim, horizon, seed):
    np.random.seed(seed)  # noqa: NPY002  (PyXAB draws from the global generator)
    algorithm = VHCT(domain=[[0, 1]] * dim, partition=BinaryPartition)
    for t in range(1, horizon + 1):
        algorithm.receive_reward(t, reward(algorithm.pull(t)))


def run_tbpsa(reward, dim, horizon, seed):
    space = nevergrad.p.Array(shape=(dim,), lower=0, upper=1)
    space.random_state = np.random.RandomState(seed)
    optimizer = nevergrad.optimizers.TBPSA(space, budget=horizon)
    for _ in range(horizon):
        candidate = optimizer.ask()
        optimizer.tell(candidate, -reward(candidate.value))


def run_cma_es(reward, dim, horizon, seed, population_factor=1):
    """Once it reports that it has converged, it evaluates its mean."""
    optimizer = CMA(
        np.full(dim, 0.5),
        0.25,
        bounds=np.tile([0.0, 1.0], (dim, 1)),
        seed=seed,
        population_size=population_factor * (4 + math.floor(3 * math.log(dim))),
    )
    generation = []
    has_converged = False
    for _ in range(horizon):
        x = np.clip(optimizer.mean, 0, 1) if has_converged else optimizer.ask()
        generation.append((x, -reward(x)))
        if not has_converged and len(generation) == optimizer.population_size:
            optimizer.tell(generation)
            generation = []
            has_converged = optimizer.should_stop()
    return np.clip(optimizer.mean, 0, 1)


def run_pybads(reward, dim, horizon, seed):
    """It starts at the center, and is told that the function is noisy."""
    options = {"uncertainty_handling": True, "max_fun_evals": horizon, "random_seed": seed, "display": "off"}
    start, low, high, plausible_low, plausible_high = (
        np.full(dim, value) for value in (0.5, 0, 1, 0.05, 0.95)
    )
    with warnings.catch_warnings(action="ignore"):  # about its own fit
        optimizer = BADS(
            lambda x: -reward(x.ravel()), start, low, high, plausible_low, plausible_high, options=options
        )
        return optimizer.optimize()["x"].ravel()


def run_optuna_tpe(reward, dim, horizon, seed):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: reward([trial.suggest_float(str(i), 0, 1) for i in range(dim)]), horizon)


def run_bayesian_optimization(reward, dim, horizon, seed):
    bounds = {f"{axis:03}": (0, 1) for axis in range(dim)}
    optimizer = BayesianOptimization(None, bounds, random_state=seed, verbose=0)
    rng = np.random.default_rng(seed)
    # The five random points and the utility are the defaults of its `maximize`.
    utility = UtilityFunction(kind="ucb", kappa=2.576, xi=0)
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, about its own fit
        for t in range(horizon):
            if t < 5:
                x = rng.random(dim)
            else:
                x = np.array([value for _, value in sorted(optimizer.suggest(utility).items())])
            value = reward(x)
            if x not in optimizer.space:  # it rejects a second reward for one point
                optimizer.register(x, value)


LONG_RUN_BASELINES = {"PyXAB VHCT": run_vhct, "nevergrad TBPSA": run_tbpsa, "CMA-ES": run_cma_es}
SHORT_RUN_BASELINES = {"Optuna TPE": run_optuna_tpe, "bayesian-optimization": run_bayesian_optimization}
COCO_BASELINES = {"PyBADS": run_pybads, "CMA-ES, 5x population": partial(run_cma_es, population_factor=5)}
