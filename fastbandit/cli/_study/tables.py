"""The results of the studies as tables, in CSV and as text."""

import csv
from pathlib import Path
from typing import NamedTuple

from fastbandit._results.comparison import Comparison
from fastbandit._utils.atomic_write import open_atomic
from fastbandit.cli._study.experiments import RateCurve, TradeOff


class Row(NamedTuple):
    """The name of a case, and its values by column name. All rows of a table have the same columns."""

    case: str
    values: dict[str, float]


def tabulate_rates(curves: list[RateCurve]) -> list[Row]:
    """Return each curve's fitted and minimax slope, and its regret at the longest horizon."""
    return [
        Row(
            curve.name,
            {"slope": curve.fitted_slope, "theory": curve.minimax_slope, "regret": curve.regrets[-1].mean},
        )
        for curve in curves
    ]


def tabulate_trade_off(trade_off: TradeOff) -> list[Row]:
    """Return each parameter value's two regrets, and the lower bound on the regret on rough functions."""
    return [
        Row(
            name,
            {
                "parameter": point.parameter,
                "smooth": point.smooth.mean,
                "rough": point.rough.mean,
                "bound": trade_off.compute_lower_bound(point.smooth.mean),
            },
        )
        for name, points in trade_off.curves.items()
        for point in points
    ]


def tabulate_masters(comparisons: dict[float, Comparison]) -> list[Row]:
    """Return each policy's mean final regret for each true nu."""
    return [
        Row(f"nu = {nu}", {name: comparison.band(name)[0][-1] for name in comparison.reward})
        for nu, comparison in comparisons.items()
    ]


def write_csv(rows: list[Row], path: Path) -> None:
    """Write `rows` below a header, whose first column is "case"."""
    with open_atomic(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["case", *rows[0].values])
        writer.writerows([row.case, *row.values.values()] for row in rows)


def format_rows(rows: list[Row]) -> str:
    """Return one line for each row, with four significant digits."""
    return "\n".join(
        f"{row.case}: " + ", ".join(f"{column} {value:.4g}" for column, value in row.values.items())
        for row in rows
    )
