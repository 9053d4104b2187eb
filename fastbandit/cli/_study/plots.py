"""Draws the results of the studies. Each function takes an empty matplotlib figure."""

from typing import Any

import numpy as np

from fastbandit._results.comparison import Comparison
from fastbandit.cli._study.experiments import RateCurve, TradeOff

MIN_BAND_FRACTION = 0.25  # of the mean; a band's lower edge must stay positive on a logarithmic axis


def plot_rates(figure: Any, curves: list[RateCurve]) -> None:
    """Draw worst-case regret against the horizon, with dotted lines for the controls."""
    ax = figure.subplots()
    for curve in curves:
        mean, half_width = np.transpose(curve.regrets)
        label = f"{curve.name}: slope {curve.fitted_slope:.3f}, theory {curve.minimax_slope:.3f}"
        [line] = ax.loglog(curve.horizons, mean, "o:" if curve.is_control else "o-", ms=3, label=label)
        low = np.maximum(mean - half_width, MIN_BAND_FRACTION * mean)
        ax.fill_between(curve.horizons, low, mean + half_width, color=line.get_color(), alpha=0.2, lw=0)
    ax.set(xlabel="horizon", ylabel="worst regret over bump widths", title="UCB-Meta's rates")
    ax.legend(frameon=False, fontsize=9)


def plot_trade_off(figure: Any, trade_off: TradeOff) -> None:
    """Draw regret on rough functions against regret on smooth ones, with the lower bound."""
    ax = figure.subplots()
    for name, points in trade_off.curves.items():
        x, x_half_width = np.transpose([point.smooth for point in points])
        y, y_half_width = np.transpose([point.rough for point in points])
        ax.errorbar(x, y, yerr=y_half_width, xerr=x_half_width, fmt="o-", label=name, ms=4, elinewidth=0.6)
        for point in points:
            position = point.smooth.mean, point.rough.mean
            ax.annotate(f"{point.parameter:.4g}", position, (4, 4), textcoords="offset points", size=7)
    smooth_regrets = [point.smooth.mean for points in trade_off.curves.values() for point in points]
    grid = np.geomspace(min(smooth_regrets) / 2, max(smooth_regrets) * 2)
    ax.loglog(grid, [trade_off.compute_lower_bound(regret) for regret in grid], "k--", label="lower bound")
    ax.set(xlabel="regret on the smooth function", ylabel="worst regret on the rough ones")
    ax.set_title(f"The cost of adaptation at T = {trade_off.horizon:,}")
    ax.legend(frameon=False)


def plot_masters(figure: Any, comparisons: dict[float, Comparison]) -> None:
    """Draw the regret curves of the masters, with one panel for each true nu."""
    panels = figure.subplots(1, len(comparisons), sharey=True)
    for ax, (nu, comparison) in zip(panels, comparisons.items(), strict=True):
        comparison.plot(ax).set(title=f"true nu = {nu}", xlim=(100, comparison.rounds[-1]), ylim=(10, None))
