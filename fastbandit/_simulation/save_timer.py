"""Schedules the periodic saves of a checkpoint."""

from collections.abc import Callable
from time import monotonic

from fastbandit._utils.validation import check_scalar

# Neither constant affects actions or results.
DEFAULT_INTERVAL_SECONDS = 10.0
INTERVAL_TO_SAVE_TIME_RATIO = 100  # at the default interval, saving takes at most about 1% of the time


class SaveTimer:
    """Spaces saves by `interval_seconds`, or if that is None, by an interval that grows with their cost."""

    def __init__(self, interval_seconds: float | None) -> None:
        if interval_seconds is not None:
            interval_seconds = check_scalar("checkpoint_every", interval_seconds, at_least=0)
        self._interval_seconds = interval_seconds
        self._deadline = monotonic() + self._compute_interval(save_seconds=0.0)

    def _compute_interval(self, save_seconds: float) -> float:
        if self._interval_seconds is not None:
            return self._interval_seconds
        return max(DEFAULT_INTERVAL_SECONDS, INTERVAL_TO_SAVE_TIME_RATIO * save_seconds)

    def save_if_due(self, save: Callable[[], None]) -> None:
        """Call `save` if the interval has elapsed, and then start the next interval."""
        start = monotonic()
        if start >= self._deadline:
            save()
            end = monotonic()
            self._deadline = end + self._compute_interval(end - start)
