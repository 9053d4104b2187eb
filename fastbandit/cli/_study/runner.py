"""The list of studies, and the steps from a study's experiment to its files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastbandit.cli._study import experiments, plots, tables
lazy from fastbandit._results.plot import open_figure  # it requires an extra

FIGURE_DPI = 110


@dataclass(frozen=True)
class Study[ResultT]:
    """An experiment, and the functions that present its result."""

    measure: Callable[[experiments.StudyConfig], ResultT]
    tabulate: Callable[[ResultT], list[tables.Row]]
    plot: Callable[[Any, ResultT], None]
    figure_size: tuple[float, float] = (7.5, 5)  # in inches

    def run(self, config: experiments.StudyConfig, csv_path: Path, plot_path: Path) -> str:
        """Run the experiment, write its table and its figure, and return the table as text."""
        # The figure comes first, so that a missing `plot` extra is reported before the long experiment.
        with open_figure(self.figure_size) as figure:
            result = self.measure(config)
            rows = self.tabulate(result)
            tables.write_csv(rows, csv_path)
            self.plot(figure, result)
            figure.savefig(plot_path, dpi=FIGURE_DPI)
        return tables.format_rows(rows)


# The keys are the values of `--only`, and the stems of the output files.
STUDIES: dict[str, Study[Any]] = {
    "rates": Study(experiments.measure_rates, tables.tabulate_rates, plots.plot_rates),
    "price": Study(experiments.measure_trade_off, tables.tabulate_trade_off, plots.plot_trade_off),
    "masters": Study(experiments.measure_masters, tables.tabulate_masters, plots.plot_masters, (10, 3.8)),
}
