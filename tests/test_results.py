import csv
import os
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import fastbandit as fb
from tests.support.environments import PARABOLA_ENV, POLICY_FACTORIES
from tests.support.policy_cases import BOX_1D, MIXED_BOX, make_ucb_meta

ROUNDS = np.array([1, 10])
TOTALS = np.array([[1, 4], [np.nan, np.nan], [2, 9], [6, 11]])  # the second replicate is unfinished


def make_comparison(name="policy", totals=TOTALS, has_regret=True):
    seconds = np.where(np.isnan(totals[:, 0]), np.nan, 1e-6)
    return fb.Comparison(ROUNDS, {name: totals} if has_regret else None, {name: 2 * totals}, {name: seconds})


def test_comparison_frame_matches_arrays():
    comparison = fb.compare(POLICY_FACTORIES, PARABOLA_ENV, 50, replicates=3, rng=0)
    final_regret = comparison.to_frame().query("round == 50").groupby("policy").regret.mean()
    assert final_regret["linear"] == pytest.approx(comparison.regret["linear"][:, -1].mean())


def test_run_frame_matches_history_frame():
    env = fb.Environment(MIXED_BOX, mean=lambda x: x["depth"] / 8)
    run = fb.simulate(make_ucb_meta(MIXED_BOX)(), env, 20, history=True)
    history_frame = run.history.to_frame()
    assert list(history_frame) == ["rate", "depth", "reward"]
    assert run.to_frame().reward.iloc[-1] == pytest.approx(history_frame.depth.sum() / 8)
    assert run.to_frame().regret.isna().all()


def test_to_frame_without_pandas_names_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ModuleNotFoundError, match="'pandas' extra"):
        fb.simulate(make_ucb_meta(BOX_1D)(), PARABOLA_ENV, 5).to_frame()


def test_band_is_t_interval_of_finished_replicates():
    mean, half_width = make_comparison().band("policy")
    expected = stats.ttest_1samp(TOTALS[[0, 2, 3]], 0).confidence_interval(0.95)
    np.testing.assert_allclose([mean - half_width, mean + half_width], expected)


def test_band_is_nan_with_too_few_finished_replicates():
    np.testing.assert_array_equal(make_comparison(totals=TOTALS[:2]).band("policy"), [[1, 4], [np.nan] * 2])
    assert np.isnan(make_comparison(totals=TOTALS[1:2]).band("policy")).all()


def test_comparison_repr_summarizes_final_round():
    header, row = repr(make_comparison()).splitlines()
    assert "regret at 10" in header
    assert row.split() == ["policy", "8", "8.96", "100"]


@pytest.mark.parametrize(
    ("has_regret", "label", "expected"),
    [(True, "cumulative regret", [3, 8]), (False, "average reward", [6, 1.6])],
)
def test_plots_show_regret_or_else_average_reward(has_regret, label, expected):
    mean = np.array([3.0, 8.0])
    run = fb.Run(ROUNDS, mean if has_regret else None, 2 * mean)
    for result in (run, make_comparison(has_regret=has_regret)):
        ax = result.plot(Figure().subplots())
        assert ax.get_ylabel() == label
        np.testing.assert_allclose(ax.lines[0].get_data(), [ROUNDS, expected])
        assert (ax.get_legend() is None) == (result is run)


def test_to_csv_escapes_formula_and_omits_unknown_values(tmp_path):
    make_comparison("=1+1", TOTALS[:2], has_regret=False).to_csv(tmp_path / "results.csv")
    assert list(csv.reader((tmp_path / "results.csv").read_text().splitlines())) == [
        ["policy", "replicate", "round", "regret", "reward"],
        ["'=1+1", "0", "1", "", "2.0"],
        ["'=1+1", "0", "10", "", "8.0"],
    ]


def test_to_csv_preserves_permissions_of_file_with_long_name(tmp_path):
    path = tmp_path / ("試" * 82 + ".csv")
    path.touch(0o600)
    make_comparison().to_csv(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.read_text().startswith("policy,")


def test_to_csv_writes_into_named_pipe(tmp_path):
    make_comparison().to_csv(tmp_path / "results.csv")
    pipe_path = tmp_path / "pipe"
    os.mkfifo(pipe_path)
    with open(os.open(pipe_path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        make_comparison().to_csv(pipe_path)
        assert reader.read() == (tmp_path / "results.csv").read_bytes()
