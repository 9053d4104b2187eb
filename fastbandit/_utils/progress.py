"""Progress bars."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

lazy from tqdm import tqdm  # most runs end before they need it

DISPLAY_DELAY_SECONDS = 2
MIN_SCALED_TOTAL = 1000  # from here on, counts are shown with an SI prefix


@contextmanager
def track_progress(total: int, unit: str, enabled: bool) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the completed count. A bar appears only in a terminal, on long runs."""
    with ExitStack() as stack:
        bar = None

        def report_progress(completed_count: int) -> None:
            nonlocal bar
            if not enabled or completed_count >= total:
                return
            if bar is None:
                options = {"unit": unit, "unit_scale": total >= MIN_SCALED_TOTAL, "leave": False}
                bar = stack.enter_context(
                    tqdm(total=total, disable=None, delay=DISPLAY_DELAY_SECONDS, **options)
                )
            bar.update(completed_count - bar.n)

        yield report_progress
