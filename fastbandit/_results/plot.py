"""Draws regret and reward curves from arrays. It requires the `plot` extra."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbandit._typing import FloatArray
from fastbandit._utils.optional_imports import require_extra

with require_extra("plot"):
    from matplotlib import pyplot as plt

DEFAULT_FIGURE_SIZE = (7, 4.4)  # in inches


def create_figure(size: tuple[float, float] = DEFAULT_FIGURE_SIZE) -> Any:
    """Return a new pyplot figure with constrained layout."""
    return plt.figure(figsize=size, layout="constrained")


@contextmanager
def open_figure(size: tuple[float, float] = DEFAULT_FIGURE_SIZE) -> Iterator[Any]:
    """Yield a new figure, and close it after the block."""
    figure = create_figure(size)
    try:
        yield figure
    finally:
        plt.close(figure)


def get_or_create_axes(ax: Any) -> Any:
    """Return `ax`, or the axes of a new figure if it is None."""
    return create_figure().subplots() if ax is None else ax


def add_legend(ax: Any, handles: Iterable[Any], names: Iterable[str]) -> None:
    """Add a legend that shows `names` verbatim, including dollar signs and leading underscores."""
    labels = list(names)
    legend = ax.legend(list(handles), ["."] * len(labels), frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def plot_curves(
    rounds: NDArray[np.int64], bands: Mapping[str, tuple[FloatArray, FloatArray]], *, is_regret: bool, ax: Any
) -> Any:
    """Draw cumulative regret or average reward, from each name's cumulative mean and half-width."""
    ax = get_or_create_axes(ax)
    divisor = 1 if is_regret else rounds
    lines = []
    min_positive = np.inf
    for band in bands.values():
        mean, half_width = (values / divisor for values in band)
        lines += ax.plot(rounds, mean)
        ax.fill_between(
            rounds, mean - half_width, mean + half_width, color=lines[-1].get_color(), alpha=0.2, lw=0
        )
        min_positive = min(min_positive, mean[mean > 0].min(initial=np.inf))
    ax.set(xscale="log", xlabel="round", ylabel="cumulative regret" if is_regret else "average reward")
    if is_regret and np.isfinite(min_positive):
        ax.set_yscale("log")
        ax.set_ylim(bottom=min_positive / 2)
    ax.grid(alpha=0.25)
    if any(bands):
        add_legend(ax, lines, bands)
    return ax
