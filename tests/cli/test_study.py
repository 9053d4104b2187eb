import csv
from functools import partial

import numpy as np
import pytest
from matplotlib import pyplot as plt

import fastbandit as fb
from fastbandit.cli import _commands, main
from fastbandit.cli._study.experiments import StudyConfig

TINY_CONFIG = StudyConfig(
    rates_horizons=(50, 200),
    rates_replicates=2,
    trade_off_horizon=2000,
    parameter_stride=4,
    masters_horizon=500,
    replicates=2,
)


def run_study(output_directory, *options):
    return main(["study", "--output", str(output_directory), "--jobs", "1", *options])


def read_columns(path):
    """Return the columns of a study's CSV file. All but "case" are float arrays."""
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    return {
        name: values if name == "case" else np.array(values, float)
        for name, *values in zip(header, *rows, strict=True)
    }


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    """Run all studies at tiny sizes, and return the directory of their files."""
    directory = tmp_path_factory.mktemp("study")
    figure_numbers = plt.get_fignums()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(_commands, "FULL_CONFIG", TINY_CONFIG)
        assert run_study(directory) == 0
    assert plt.get_fignums() == figure_numbers
    return directory


def test_each_study_writes_csv_and_plot(output_directory):
    expected = {f"{name}.{suffix}" for name in ("rates", "price", "masters") for suffix in ("csv", "png")}
    assert {path.name for path in output_directory.iterdir()} == expected
    for path in output_directory.glob("*.png"):
        is_colored = np.ptp(plt.imread(path)[..., :3], axis=-1) > 0.2  # axes and labels are gray
        assert is_colored.sum() > 500, path.name


def test_existing_output_is_rejected_before_any_study_runs(tmp_path, capsys):
    (tmp_path / "masters.png").touch()
    assert run_study(tmp_path) == 2
    assert "masters.png exists" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["masters.png"]


def test_price_study_reports_lower_bound_at_measured_smooth_regret(output_directory):
    columns = read_columns(output_directory / "price.csv")
    assert [case.split()[0] for case in columns["case"]] == ["UCB-Meta,", "UCB-Meta,", "Corral", "Corral"]
    np.testing.assert_allclose(columns["parameter"], [6, 1536, 1e-5, 0.1])
    expected_bounds = [fb.theory.adaptation_lower_bound(1, 8, regret, 2000) for regret in columns["smooth"]]
    np.testing.assert_allclose(columns["bound"], expected_bounds)
    assert (columns["bound"] < columns["rough"]).all()
    assert (columns["smooth"] < columns["rough"]).all()
    assert columns["smooth"][0] < columns["smooth"][1]  # fewer bins cost less on the smooth function


def test_masters_study_matches_direct_comparison(output_directory):
    columns = read_columns(output_directory / "masters.csv")
    assert list(columns) == ["case", "corral", "rbbe", "balancing", "knows nu"]
    assert columns["case"] == ["nu = 0.5", "nu = 1.5", "nu = 2.5"]

    box = fb.Box([(0, 1)])
    kernel = fb.kernels.Matern(1.5, 0.2)
    options = {"nus": (0.5, 1.5, 2.5), "norm_bounds": 1, "length_scale": 0.2, "noise": 0.1, "horizon": 500}
    policies = {
        "rbbe": partial(fb.AdaptiveMatern, box, master="rbbe", **options),
        "knows nu": partial(fb.UCBMeta.for_matern, box, kernel=kernel, norm_bound=1, noise=0.1),
    }
    comparison = fb.compare(
        policies, partial(fb.problems.random_rkhs, kernel=kernel), 500, replicates=2, rng=0
    )
    for name, regret in comparison.regret.items():
        assert columns[name][1] == pytest.approx(regret[:, -1].mean())


def test_quick_rates_study_separates_controls(tmp_path, capsys):
    assert run_study(tmp_path, "--quick", "--only", "rates") == 0
    assert {path.name for path in tmp_path.iterdir()} == {"rates.csv", "rates.png"}
    columns = read_columns(tmp_path / "rates.csv")
    slopes = columns["slope"]
    assert slopes[:4].max() < 0.92 < slopes[5]
    assert slopes[3] < slopes[0] < slopes[4]
    np.testing.assert_allclose(columns["theory"][:4], [3 / 4, 2 / 3, 3 / 5, 4 / 7])
    assert f"  alpha = 0.5: slope {slopes[0]:.4g}, theory 0.75, regret " in capsys.readouterr().out
