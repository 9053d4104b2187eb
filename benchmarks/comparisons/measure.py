"""Measurement of time and memory, and formatting of table rows."""

import subprocess
import sys
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import fastbandit as fb

NUMBA_REFERENCE = "Numba reference"
TIME_UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def make_generator():
    """Return a seeded generator on SFC64, which fastbandit uses and which is NumPy's fastest."""
    return np.random.Generator(np.random.SFC64(0))


def measure_seconds(run, prepare=lambda: None, repeats=5):
    """Return the minimum time of `run(prepare())` over `repeats` calls. `prepare` is not timed."""
    durations = []
    for _ in range(repeats):
        argument = prepare()
        start = time.perf_counter()
        run(argument)
        durations.append(time.perf_counter() - start)
    return min(durations)


def measure_round_seconds(make_policy, env, horizon, repeats=5):
    """Return the time per round of `simulate`, excluding the compilation of the objective."""
    fb.simulate(make_policy(), env, 1)
    seconds = measure_seconds(lambda policy: fb.simulate(policy, env, horizon, rng=0), make_policy, repeats)
    return seconds / horizon


def make_trained_policy(make_policy, env, round_count):
    """Return a new policy that has run for `round_count` rounds."""
    policy = make_policy()
    fb.simulate(policy, env, round_count, rng=0)
    return policy


def measure_added_megabytes(setup, statement):
    """Return the increase in a new process's peak resident memory during `statement`. Requires Linux."""
    # Unlike ru_maxrss, VmHWM is not inherited from the parent process, and it can be reset.
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    reset = "import pathlib; pathlib.Path('/proc/self/clear_refs').write_text('5')"
    code = f"{setup}\n{reset}\nbefore = {peak}\n{statement}\nprint({peak} - before)"
    return int(subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout) / 2**10


def check_regret_ratio(reference_regret, fastbandit_regret, minimum, maximum):
    """Raise if the regrets differ by too much for the two implementations to be the same algorithm."""
    ratio = reference_regret / fastbandit_regret
    if not minimum < ratio < maximum:
        raise RuntimeError(
            f"expected a regret ratio between {minimum} and {maximum}, got {ratio:.3g} "
            f"with {reference_regret=} and {fastbandit_regret=}"
        )


def format_duration(seconds):
    unit = next((unit for unit, size in TIME_UNITS.items() if seconds >= size), "ns")
    return f"{seconds / TIME_UNITS[unit]:.3g} {unit}"


def format_row(cells):
    return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Row:
    """One measurement, optionally with a baseline. A ratio above 1 is in fastbandit's favor."""

    COLUMNS: ClassVar = ("Case", "fastbandit", "Baseline", "Baseline value", "Ratio")

    case: str
    fastbandit_value: float
    baseline: str = ""
    baseline_value: float | None = None
    unit: str = "s"

    def _format_value(self, value):
        return format_duration(value) if self.unit == "s" else f"{value:.4g} {self.unit}".rstrip()

    def __str__(self):
        cells = [self.case, self._format_value(self.fastbandit_value), self.baseline]
        if self.baseline_value is None:
            return format_row([*cells, "", ""])
        ratio = self.baseline_value / self.fastbandit_value if self.fastbandit_value else float("inf")
        formatted_ratio = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
        return format_row([*cells, self._format_value(self.baseline_value), formatted_ratio])
