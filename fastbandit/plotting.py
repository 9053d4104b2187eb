"""Plots of results and of policies. This module requires the ``plot`` extra."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fastbandit._policies.model_based import ModelBasedPolicy
from fastbandit._policies.selection.base import Master
from fastbandit._results.comparison import Comparison
from fastbandit._results.plot import DEFAULT_FIGURE_SIZE, add_legend, create_figure, get_or_create_axes
from fastbandit._results.run import History
from fastbandit._spaces.box import Box
from fastbandit._typing import FloatArray

__all__ = ["plot_comparison", "plot_model", "plot_weights"]

MAX_DEFAULT_LEGEND_ENTRIES = 10  # matplotlib's default colors repeat after this many
# Both are indexed by the dimension of the box.
GRID_POINTS_PER_AXIS = {1: 400, 2: 70}
FIGURE_SIZES = {1: DEFAULT_FIGURE_SIZE, 2: (10, 4.2)}


def plot_comparison(table: Comparison, ax: Any = None) -> Any:
    """Plot each policy's mean cumulative regret, or average reward, with its 95% confidence band.

    Parameters
    ----------
    table : Comparison
        The result of `fastbandit.compare`. Reward is plotted if its regret is unknown.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    return table.plot(ax)


def plot_weights(master: Master, ax: Any = None, names: Iterable[str] | None = None) -> Any:
    """Plot the weights of a master's bases against the round, as stacked areas.

    Parameters
    ----------
    master : Policy
        A model-selection policy with a ``weight_history``, such as `fastbandit.Corral`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is created.
    names : iterable of str, optional
        One legend entry per base. By default, the entries are the indices and class names of the bases, and
        there is no legend for more than 10 bases.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    ax = get_or_create_axes(ax)
    rounds, weights = master.weight_history
    layers = ax.stackplot(np.maximum(rounds, 1), weights.T, alpha=0.85)
    ax.set(xscale="log", xlabel="round", ylabel="weight", ylim=(0, 1))
    ax.margins(x=0)
    if names is None and len(layers) <= MAX_DEFAULT_LEGEND_ENTRIES:
        names = (f"{index}: {type(base).__name__}" for index, base in enumerate(master.bases))
    if names is not None:
        add_legend(ax, layers, names)
        ax.get_legend().set_frame_on(True)
    return ax


def plot_model(policy: ModelBasedPolicy, history: History | None = None, figure: Any = None) -> Any:
    """Plot a policy's estimate of the mean reward on a box with one or two axes.

    In one dimension, the estimate is a curve with its confidence band. In two, there is one heat map of the
    estimate and one of the width of the confidence interval.

    Parameters
    ----------
    policy : Policy
        A policy with ``predict`` and ``interval``, such as `fastbandit.UCBMeta` or `fastbandit.GPUCB`.
    history : History, optional
        Actions to mark. A marker's area grows with the logarithm of the action's count. In one dimension,
        its height is the action's average reward.
    figure : matplotlib.figure.Figure, optional
        An empty figure to draw on. By default, a new one is created.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Raises
    ------
    ValueError
        If the policy has no model, or its space is not a box with one or two axes.

    Examples
    --------
    >>> import fastbandit as fb
    >>> from fastbandit.plotting import plot_model
    >>> env = fb.problems.forrester()
    >>> policy = fb.UCBMeta(env.space, alpha=2, holder_constant=20, noise=0.1, reward_range=(0, 1), rng=0)
    >>> run = fb.simulate(policy, env, 1000, history=True, rng=0)
    >>> figure = plot_model(policy, run.history)
    >>> figure.axes[0].get_ylabel()
    'mean reward'
    """
    box = policy.space
    if not isinstance(box, Box) or box.dim not in GRID_POINTS_PER_AXIS or not hasattr(policy, "interval"):
        raise ValueError(f"policy must be model-based, on a box with one or two axes; got {policy!r}")
    coordinates = _make_grid_coordinates(box)
    grid = np.stack(np.meshgrid(*coordinates), axis=-1)
    points = grid.reshape(-1, box.dim)
    mean, low, high = np.reshape([policy.predict(points)[0], *policy.interval(points)], (3, *grid.shape[:-1]))

    figure = figure or create_figure(FIGURE_SIZES[box.dim])
    panels = figure.subplots(1, box.dim, squeeze=False)[0]
    if box.dim == 1:
        panels[0].fill_between(coordinates[0], low, high, alpha=0.25, lw=0)
        panels[0].plot(coordinates[0], mean)
        panels[0].set_ylabel("mean reward")
    else:
        heat_maps = {"estimate": mean, "width of the interval": high - low}
        for ax, (title, values) in zip(panels, heat_maps.items(), strict=True):
            figure.colorbar(ax.pcolormesh(*coordinates, values), ax=ax)
            ax.set_title(title)
    for ax in panels:
        _label_axes(ax, box)
        if history is not None and len(history.x):
            _draw_actions(ax, history)
    return figure


def _make_grid_coordinates(box: Box) -> list[FloatArray]:
    """Return the distinct coordinates of a regular grid along each axis, on the axis's own scale."""
    unit_points = np.repeat(np.linspace(0, 1, GRID_POINTS_PER_AXIS[box.dim])[:, None], box.dim, axis=1)
    return [np.unique(column) for column in box._domain.from_unit_cube(unit_points).T]


def _label_axes(ax: Any, box: Box) -> None:
    """Give the plot's axes the names and the scales of the axes of `box`."""
    for index, (letter, axis) in enumerate(zip("xy", box._axes, strict=False)):
        getattr(ax, f"set_{letter}label")(box.names[index] if box.names else f"x{index}", parse_math=False)
        if axis.is_log:
            getattr(ax, f"set_{letter}scale")("log")


def _draw_actions(ax: Any, history: History) -> None:
    """Draw one marker for each distinct action. In one dimension, its height is the average reward."""
    actions, action_indices, counts = np.unique(history.x, axis=0, return_inverse=True, return_counts=True)
    y = (
        actions[:, 1]
        if actions.shape[1] == 2
        else np.bincount(action_indices.ravel(), history.reward) / counts
    )
    ax.scatter(actions[:, 0], y, s=4 + 9 * np.log(counts), c="black", alpha=0.55, lw=0.4, edgecolors="white")
