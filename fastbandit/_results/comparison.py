"""The result of simulating several policies over several replicates."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import stdtrit

from fastbandit._results.frames import make_data_frame
from fastbandit._results.run import Run
from fastbandit._typing import FloatArray, PathLike
from fastbandit._utils.atomic_write import open_atomic

COLUMNS = ("policy", "replicate", "round", "regret", "reward")
FORMULA_PREFIXES = ("=", "+", "-", "@")  # a spreadsheet evaluates a cell that starts with one of these
UPPER_QUANTILE = 0.975  # of a two-sided 95% interval


@dataclass(eq=False)
class Comparison:
    """The cumulative regret and reward of each policy in each replicate.

    Each dict maps a policy's name to an array. The values of an unfinished replicate are all NaN.

    Attributes
    ----------
    rounds : ndarray of shape (n,)
        The recorded rounds, which are logarithmically spaced. The last is the horizon.
    regret : dict of ndarray of shape (replicates, n), or None
        The cumulative regret, or None if the optimal mean reward is unknown.
    reward : dict of ndarray of shape (replicates, n)
        The cumulative observed reward.
    seconds : dict of ndarray of shape (replicates,)
        The wall-clock time of each replicate.

    Examples
    --------
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[1]])
    >>> env = fb.Environment(arms, mean=[0.25], best=1)
    >>> comparison = fb.compare({"uniform": lambda rng: fb.Uniform(arms, rng=rng)}, env, 100, replicates=3)
    >>> comparison.regret["uniform"][:, -1]
    array([75., 75., 75.])
    """

    rounds: NDArray[np.int64]
    regret: dict[str, FloatArray] | None
    reward: dict[str, FloatArray]
    seconds: dict[str, FloatArray]

    @staticmethod
    def _create_empty(names: list[str], rounds: NDArray[np.int64], replicates: int) -> Comparison:
        """Return a comparison in which no replicate has finished."""

        def make_nan_arrays(*shape: int) -> dict[str, FloatArray]:
            return {name: np.full(shape, np.nan) for name in names}

        return Comparison(
            rounds=np.array(rounds),
            regret=make_nan_arrays(replicates, len(rounds)),
            reward=make_nan_arrays(replicates, len(rounds)),
            seconds=make_nan_arrays(replicates),
        )

    def _record_run(self, name: str, replicate: int, run: Run, seconds: float) -> None:
        """Store a finished replicate. One run without regret makes the regret of all runs unknown."""
        self.reward[name][replicate] = run.reward
        self.seconds[name][replicate] = seconds
        if run.regret is None or self.regret is None:
            self.regret = None
        else:
            self.regret[name][replicate] = run.regret

    def band(self, name: str) -> tuple[FloatArray, FloatArray]:
        """Compute a policy's mean cumulative regret, or reward if regret is unknown, with a confidence band.

        Parameters
        ----------
        name : str
            The name of the policy.

        Returns
        -------
        mean : ndarray of shape (n,)
            The mean over the finished replicates, at each of `rounds`. It is NaN if none has finished.
        half_width : ndarray of shape (n,)
            The half-width of the pointwise 95% Student's t interval. It is NaN unless at least two
            replicates have finished.
        """
        totals = (self.regret or self.reward)[name]
        totals = totals[~np.isnan(totals[:, -1])]
        finished_count = len(totals)
        if finished_count < 2:
            unknown = np.full(len(self.rounds), np.nan)
            return totals[0] if finished_count else unknown, unknown
        quantile = stdtrit(finished_count - 1, UPPER_QUANTILE)
        return totals.mean(axis=0), quantile * totals.std(axis=0, ddof=1) / np.sqrt(finished_count)

    def plot(self, ax: Any = None) -> Any:
        """Plot each policy's mean cumulative regret, or average reward, with its 95% confidence band.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is created.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        from fastbandit._results.plot import plot_curves  # it requires an extra

        bands = {name: self.band(name) for name in self.reward}
        return plot_curves(self.rounds, bands, is_regret=self.regret is not None, ax=ax)

    def _iterate_rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield the values of `COLUMNS` for each recorded round of each finished replicate."""
        for name, rewards in self.reward.items():
            for (replicate, round_index), reward in np.ndenumerate(rewards):
                if not np.isnan(reward):
                    regret = np.nan if self.regret is None else self.regret[name][replicate, round_index]
                    yield name, replicate, self.rounds[round_index], regret, reward

    def to_frame(self) -> Any:
        """Return the finished replicates as a data frame. It requires the ``pandas`` extra.

        Returns
        -------
        pandas.DataFrame
            The columns are ``policy``, ``replicate``, ``round``, ``regret`` (NaN if unknown) and ``reward``.
        """
        return make_data_frame(list(self._iterate_rows()), columns=COLUMNS)

    def to_csv(self, path: PathLike) -> None:
        """Write the columns of `to_frame` to a UTF-8 CSV file, atomically and without pandas.

        Unknown regret is an empty field. A policy name that a spreadsheet would evaluate as a formula is
        prefixed with an apostrophe.

        Parameters
        ----------
        path : str or path-like
            The file to create or replace.
        """
        with open_atomic(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            for name, replicate, round_number, regret, reward in self._iterate_rows():
                label = f"'{name}" if name.lstrip().startswith(FORMULA_PREFIXES) else name
                writer.writerow([label, replicate, round_number, "" if np.isnan(regret) else regret, reward])

    def __repr__(self) -> str:
        horizon = self.rounds[-1]
        metric = "reward" if self.regret is None else "regret"
        rows = [("policy", f"{metric} at {horizon:,}", "95% +/-", "ns/round")]
        for name, seconds in self.seconds.items():
            mean, half_width = self.band(name)
            runtimes = seconds[~np.isnan(seconds)]
            ns_per_round = 1e9 * np.median(runtimes) / horizon if len(runtimes) else np.nan
            rows.append((name, f"{mean[-1]:,.6g}", f"{half_width[-1]:,.3g}", f"{ns_per_round:,.0f}"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
            for row in rows
        )
