"""A method for `scipy.optimize.minimize`, for noisy functions within bounds."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import Bounds, OptimizeResult

from fastbandit._core.common.conversion import as_float
from fastbandit._maximize import Optimum, Progress, maximize
from fastbandit._policies.auto.policy import AutoBandit
from fastbandit._policies.base import Recommendation
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray, Seed
from fastbandit._utils.validation import check_array, check_integer

__all__ = ["bandit"]

TARGET_ITERATION_COUNT = 50  # the approximate number of calls of the callback
IGNORED_OPTIONS = frozenset({"jac", "hess", "hessp", "tol", "disp"})
STATUS_SUCCESS = 0
STATUS_STOPPED_BY_CALLBACK = 99  # as in SciPy's own methods


def _unwrap_memoized(fun: Any) -> Callable[..., float]:
    """Return `fun` without the cache that SciPy adds for `jac=True`, which would repeat a point's noise."""
    return (lambda *args: fun.fun(*args)[0]) if type(fun).__name__ == "MemoizeJac" else fun


def _check_bounds(bounds: Any, dim: int) -> FloatArray:
    """Return either of SciPy's forms of `bounds` as a finite array of shape (dim, 2)."""
    if bounds is None:
        raise ValueError("the bandit method requires finite bounds, got bounds=None")
    if isinstance(bounds, Bounds):
        bounds = np.column_stack([np.broadcast_to(values, dim) for values in (bounds.lb, bounds.ub)])
    return check_array("bounds", bounds, dim, 2)


def _call_callback(callback: Callable[..., Any], result: Any) -> None:
    """Call `callback` with `result` or with `result.x`, as its signature requests under SciPy's rule."""
    # An annotation may name a type that was imported only for type checking.
    signature = inspect.signature(callback, annotation_format=Format.FORWARDREF)
    if set(signature.parameters) == {"intermediate_result"}:
        callback(intermediate_result=result)
    else:
        callback(result.x)


def bandit(
    fun: Callable[..., float],
    x0: FloatArray,
    args: tuple[Any, ...] = (),
    *,
    bounds: Any = None,
    callback: Callable[..., Any] | None = None,
    maxfev: int = 1000,
    rng: Seed = None,
    constraints: Any = (),
    **ignored_options: Any,
) -> Any:
    """Minimize a noisy function with `fastbandit.AutoBandit`, as the ``method`` of `scipy.optimize.minimize`.

    Parameters
    ----------
    fun : callable
        The objective, ``fun(x, *args) -> float``.
    x0 : ndarray of shape (dim,)
        The first point to evaluate. It is clipped to `bounds`.
    args : tuple, default=()
        Further arguments of `fun`.
    bounds : sequence of (low, high) or scipy.optimize.Bounds
        Finite bounds, which are required. A variable with equal bounds is held fixed.
    callback : callable, optional
        It is called about 50 times, as ``callback(x)`` or ``callback(intermediate_result)``, and may raise
        `StopIteration` to end the run.
    maxfev : int, default=1000
        The exact number of evaluations, at least 2. Pass it in the ``options`` of ``minimize``.
    rng : int, numpy.random.Generator or None, default=None
        Seeds the policy. Pass it in the ``options`` of ``minimize``.
    constraints : sequence, default=()
        It must be empty.
    **ignored_options
        ``jac``, ``hess``, ``hessp``, ``tol`` and ``disp`` are accepted and ignored.

    Returns
    -------
    scipy.optimize.OptimizeResult
        ``x`` is the recommended point, ``fun`` is the model's estimate there, and ``fun_low`` and
        ``fun_high`` are the bounds of its interval. ``policy`` maximizes the negated objective over the free
        variables. ``status`` is 99 if the callback ended the run early, and otherwise 0.

    Raises
    ------
    ValueError
        If `bounds` are missing or not finite, or there are `constraints`.
    TypeError
        If an option is unknown.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.optimize import minimize
    >>> from fastbandit.integrations.scipy import bandit
    >>> rng = np.random.default_rng(0)
    >>> def compute_cost(x):
    ...     return (x[0] - 0.3) ** 2 + rng.normal(0, 0.01)
    >>> result = minimize(compute_cost, [0.9], bounds=[(0, 1)], method=bandit, options={"rng": 0})
    >>> result.x.round(1), result.nfev
    (array([0.3]), 1000)
    """
    if unknown_options := ignored_options.keys() - IGNORED_OPTIONS:
        raise TypeError(f"unknown options {sorted(unknown_options)}; the options are maxfev and rng")
    if constraints:
        raise ValueError(f"the bandit method supports only bounds, got constraints={constraints!r:.200}")
    initial_point = check_array("x0", np.atleast_1d(x0), None)
    maxfev = check_integer("maxfev", maxfev, at_least=2)
    bounds = _check_bounds(bounds, len(initial_point))

    initial_point = np.clip(initial_point, *bounds.T)
    is_free = bounds[:, 0] != bounds[:, 1]
    policy = AutoBandit(Box(bounds[is_free]), rng=rng)
    objective = _unwrap_memoized(fun)
    rounds_per_iteration = max(1, maxfev // TARGET_ITERATION_COUNT)

    def insert_fixed_variables(free_values: FloatArray) -> FloatArray:
        point = initial_point.copy()
        point[is_free] = free_values
        return point

    def evaluate_reward(free_values: FloatArray) -> float:
        return -as_float(objective(insert_fixed_variables(free_values), *args), "the objective's value")

    def make_result(best: Recommendation | Optimum, round_count: int) -> Any:
        return OptimizeResult(
            x=insert_fixed_variables(best.x),
            fun=-best.value,
            fun_low=-best.high,
            fun_high=-best.low,
            nfev=round_count + 1,  # x0 is evaluated before the first round
            nit=math.ceil(round_count / rounds_per_iteration),
        )

    def report_progress(progress: Progress) -> None:
        assert callback is not None
        _call_callback(callback, make_result(progress.best, progress.rounds))

    policy.observe(initial_point[is_free], evaluate_reward(initial_point[is_free]))
    optimum = maximize(
        evaluate_reward,
        policy.space,
        horizon=maxfev - 1,
        callback=None if callback is None else report_progress,
        callback_every=rounds_per_iteration,
        policy=policy,
        progress=False,
    )
    result = make_result(optimum, optimum.rounds)
    if result.nfev < maxfev:
        message = "`callback` raised `StopIteration`."
        result.update(success=False, status=STATUS_STOPPED_BY_CALLBACK, message=message)
    else:
        result.update(success=True, status=STATUS_SUCCESS, message="Completed all `maxfev` evaluations.")
    result.policy = policy
    return result
