"""The result of one simulation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbandit._results.frames import make_data_frame
from fastbandit._typing import FloatArray


@dataclass(frozen=True, eq=False)
class History:
    """The action and the reward of every round of a run.

    Attributes
    ----------
    x : ndarray of shape (round_count, dim)
        The coordinates of each action. On arms, they are the features of the chosen arm.
    arm : ndarray of shape (round_count,) or None
        The index of each chosen arm, or None on a box.
    reward : ndarray of shape (round_count,)
        The observed rewards.
    names : tuple of str or None
        The names of the columns of `x`, if the box has named axes.
    """

    x: FloatArray
    arm: NDArray[np.int64] | None
    reward: FloatArray
    names: tuple[str, ...] | None = None

    def to_frame(self) -> Any:
        """Return the history as a data frame. It requires the ``pandas`` extra.

        Returns
        -------
        pandas.DataFrame
            One row per round. The columns are the coordinates (`names`, or else ``x0``, ``x1``, ...), ``arm``
            if the space has arms, and ``reward``.
        """
        frame = make_data_frame(self.x, columns=self.names or [f"x{axis}" for axis in range(self.x.shape[1])])
        for name, values in [("arm", self.arm), ("reward", self.reward)]:
            if values is not None:
                # An axis may itself be named "arm" or "reward".
                frame.insert(frame.shape[1], name, values, allow_duplicates=True)
        return frame

    def __repr__(self) -> str:
        return f"History(rounds={len(self.x)}, dim={self.x.shape[1]})"


@dataclass(frozen=True, eq=False)
class Run:
    """The cumulative regret and reward of one simulation, at logarithmically spaced rounds.

    Attributes
    ----------
    rounds : ndarray of shape (n,)
        The recorded rounds, in increasing order. The last is the final round.
    regret : ndarray of shape (n,) or None
        The cumulative regret, or None if the optimal mean reward is unknown. It is computed from mean
        rewards, so it contains no observation noise.
    reward : ndarray of shape (n,)
        The cumulative observed reward.
    history : History or None
        Every round, if the simulation was called with ``history=True``.

    Examples
    --------
    >>> import fastbandit as fb
    >>> arms = fb.Arms([[1]])
    >>> run = fb.simulate(fb.Uniform(arms), fb.Environment(arms, mean=[0.25], best=1), 100)
    >>> run
    Run(rounds=100, regret=75, reward=25)
    """

    rounds: NDArray[np.int64]
    regret: FloatArray | None
    reward: FloatArray
    history: History | None = None

    def to_frame(self) -> Any:
        """Return the run as a data frame. It requires the ``pandas`` extra.

        Returns
        -------
        pandas.DataFrame
            One row per recorded round, with the columns ``round``, ``regret`` (NaN if unknown) and
            ``reward``.
        """
        regret = np.nan if self.regret is None else self.regret
        return make_data_frame({"round": self.rounds, "regret": regret, "reward": self.reward})

    def plot(self, ax: Any = None) -> Any:
        """Plot the cumulative regret, or the average reward if regret is unknown, against the round.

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

        totals = self.reward if self.regret is None else self.regret
        band = totals, np.full(len(totals), np.nan)
        return plot_curves(self.rounds, {"": band}, is_regret=self.regret is not None, ax=ax)

    def __repr__(self) -> str:
        regret = "" if self.regret is None else f", regret={self.regret[-1]:.6g}"
        return f"Run(rounds={self.rounds[-1]}{regret}, reward={self.reward[-1]:.6g})"
