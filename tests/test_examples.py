"""Runs the scripts and the experiment file in `examples`, and checks their results."""

import runpy
import sys
from pathlib import Path

import numpy as np
from matplotlib.image import imread

from fastbandit.cli import main

EXAMPLES = Path(__file__).parent.parent / "examples"


def run_example(name):
    """Run a script and return its global variables."""
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_demo_finds_global_maximum_and_writes_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["demo.py", "--horizon", "200000", "--comparison-horizon", "2000"])
    variables = run_example("demo")
    assert variables["run"].rounds[-1] == 200_000
    np.testing.assert_allclose(variables["policy"].recommend().x, [0.7, 0.25], atol=0.1)
    assert list(variables["comparison"].regret) == ["alpha = 0.5", "alpha = 1", "alpha = 2", "alpha = 3"]
    assert variables["comparison"].rounds[-1] == 2000
    assert imread("results/demo.png").std() > 0


def test_engel_example_recovers_quantile():
    variables = run_example("engel_quantile")
    assert abs(np.mean(variables["spending"] <= variables["quantity"]) - 0.8) < 0.04


def test_modechoice_example_outperforms_most_popular_mode():
    variables = run_example("modechoice_logistic")
    assert variables["acceptance_rate"] > variables["baseline_rate"] + 0.25


def test_randhie_example_halves_regret_with_robust_ucb():
    variables = run_example("randhie_heavy_tails")
    assert variables["regrets"]["RobustUCB"] < variables["regrets"]["LinUCB"] / 2
    for policy in variables["policies"].values():
        best = policy.recommend()
        assert best.low <= variables["means"][best.arm] <= best.high


def test_experiment_file_reports_each_policy(tmp_path, capsys):
    assert main(["run", str(EXAMPLES / "smoothness.toml"), "-o", str(tmp_path), "-j1"]) == 0
    output = capsys.readouterr().out
    for name in ("knows alpha = 2", "assumes alpha = 0.5", "uniform"):
        assert name in output
